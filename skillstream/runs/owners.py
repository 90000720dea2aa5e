"""Which of a home's processes are alive. Each holds a file lock, which the system frees however the process ends."""

from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from skillstream.errors import StorageError


class Owners:
    def __init__(self, home: Path) -> None:
        self._folder = home / "owners"
        self.own = uuid4().hex[:16]
        self._lock = self._lock_of(self.own)
        try:
            self._lock.acquire()
        except OSError as error:
            raise StorageError(f"Cannot write in {self._folder}: {error.strerror}.") from error

    def is_dead(self, owner: str) -> bool:
        if owner == self.own:
            return False
        try:
            with self._lock_of(owner).acquire(blocking=False):
                (self._folder / owner).unlink(missing_ok=True)
        except Timeout:
            return False
        return True

    def close(self) -> None:
        (self._folder / self.own).unlink(missing_ok=True)
        self._lock.release()

    def _lock_of(self, owner: str) -> FileLock:
        return FileLock(self._folder / owner, thread_local=False)
