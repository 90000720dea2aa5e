"""Finds a browser to drive."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from skillstream.errors import DeviceError

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_BROWSERS = ("google-chrome", "google-chrome-stable", "chrome", "chromium", "chromium-browser")
_EDGES = ("microsoft-edge", "microsoft-edge-stable")
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_PLAYWRIGHT_SHELLS = tuple(f"chromium_headless_shell-*/*/{name}" for name in _SHELLS)
_PLAYWRIGHT_BROWSERS = ("chromium-*/*/chrome", "chromium-*/*/*.app/Contents/MacOS/*")


def find_browser(headed: bool) -> Path:
    """The binary that SKILLSTREAM_BROWSER names, or else the fastest one installed."""
    if named := os.environ.get("SKILLSTREAM_BROWSER"):
        path = Path(named).expanduser()
        if not _runnable(path):
            raise DeviceError(
                f"SKILLSTREAM_BROWSER is {named}, which is not a program. "
                "Set it to the path of a Chrome, Chromium or Edge binary, or unset it."
            )
        if headed and path.name in _SHELLS:
            raise DeviceError(f"SKILLSTREAM_BROWSER is {named}, which cannot show a window. Name a full browser.")
        return path.absolute()
    for path in _candidates(headed):
        if _runnable(path):
            return path
    package = "chromium" if headed else "chromium-headless-shell"
    raise DeviceError(
        f"No browser{' that can show a window' if headed else ''} was found. Install Chrome, Chromium or Edge "
        f"(`apt-get install {package}`, or `uvx playwright install chromium`), or set SKILLSTREAM_BROWSER to one."
    )


def _candidates(headed: bool) -> Iterator[Path]:
    if not headed:
        yield from _on_path(_SHELLS)
        yield from _downloaded(_PLAYWRIGHT_SHELLS)
    yield from _on_path(_BROWSERS + _EDGES)
    for app in _MAC_APPS:
        for folder in (Path("/Applications"), Path.home() / "Applications"):
            yield folder / f"{app}.app/Contents/MacOS/{app}"
    yield from _downloaded(_PLAYWRIGHT_BROWSERS)


def _on_path(names: tuple[str, ...]) -> Iterator[Path]:
    return (Path(found) for name in names if (found := shutil.which(name)))


def _downloaded(patterns: tuple[str, ...]) -> Iterator[Path]:
    """Playwright's browsers, newest first."""
    caches = [
        Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ms-playwright",
        Path.home() / "Library/Caches/ms-playwright",
    ]
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        caches.insert(0, Path(chosen))
    for cache in caches:
        found = [path for pattern in patterns for path in cache.glob(pattern)]
        yield from sorted(found, key=lambda path: [int(n) for n in re.findall(r"\d+", str(path))], reverse=True)


def _runnable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
