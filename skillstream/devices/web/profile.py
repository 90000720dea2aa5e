"""Throw-away folders for a browser's profile and its unfinished downloads."""

import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "skillstream-browser-"


class Profile:
    """A private folder, locked for as long as its owner lives so that later processes can sweep it."""

    def __init__(self) -> None:
        _sweep()
        # It gets the name that sweepers look for only once it is locked.
        fresh = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}"))
        self._lock = _lock(fresh)
        self.path = fresh.rename(fresh.with_name(fresh.name.removeprefix(".")))

    def remove(self) -> None:
        _remove(self.path)
        os.close(self._lock)


def _lock(folder: Path) -> int:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _sweep() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                descriptor = _lock(folder)
                _remove(folder)
                os.close(descriptor)


def _remove(folder: Path) -> None:
    # Chromium keeps this socket in a folder of its own, and removes it only on a slow, orderly exit.
    with suppress(OSError):
        socket = (folder / "SingletonSocket").readlink()
        socket.unlink()
        socket.with_name("SingletonCookie").unlink(missing_ok=True)
        socket.parent.rmdir()
    shutil.rmtree(folder, ignore_errors=True)
