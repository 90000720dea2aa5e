"""Puts the files that a run downloads into its folder."""

import re
import shutil
from collections.abc import Callable
from itertools import count
from pathlib import Path

from skillstream.devices.web.activity import Activity
from skillstream.devices.web.cdp import Json
from skillstream.devices.web.launch import Browser
from skillstream.errors import DeviceError

_MAX_STEM_BYTES = 180
_MAX_SUFFIX_BYTES = 40
"""With a counter, the two stay under the 255 bytes that file systems allow."""


class Downloads:
    """The browser saves each under an id in a private folder, so no name from a page ever reaches it as a path."""

    def __init__(self, browser: Browser, activity: Activity, is_ours: Callable[[str], bool]) -> None:
        self.expected = False
        """An action was meant to start a download, and none has begun."""
        self._browser = browser
        self._activity = activity
        self._is_ours = is_ours
        self._incoming = browser.folder / "downloads"
        self._folder = self._incoming
        self._pending: dict[str, Path] = {}
        self._files: list[str] = []
        self._failure = ""
        self._diverted = False
        browser.connection.root.handlers |= {
            "Browser.downloadWillBegin": self._began,
            "Browser.downloadProgress": self._progressed,
        }

    @property
    def busy(self) -> bool:
        return self.expected or any(path.parent == self._folder for path in self._pending.values())

    @property
    def files(self) -> tuple[str, ...]:
        if self._failure:
            raise DeviceError(self._failure)
        return tuple(self._files)

    def begin_run(self, folder: Path) -> None:
        self._folder, self._files, self._failure, self.expected = folder, [], "", False
        if not self._diverted:
            self._divert(behavior="allowAndName", downloadPath=str(self._incoming), eventsEnabled=True)

    def end_run(self) -> None:
        """Give a user's own browser its downloads back."""
        if self._diverted:
            self._divert(behavior="default")

    def _divert(self, **how: object) -> None:
        self._diverted = not self._diverted
        self._browser.connection.root.post("Browser.setDownloadBehavior", **how, **self._browser.context)

    def _began(self, event: Json) -> None:
        ours = self._is_ours(event["frameId"]) or bool(self._browser.context)
        # The setting covers a whole browser, so it also catches what its user downloads during a run.
        folder = self._folder if ours else Path.home() / "Downloads"
        self._pending[event["guid"]] = folder / safe_name(event["suggestedFilename"])
        self.expected &= not ours
        self._activity.touch()

    def _progressed(self, event: Json) -> None:
        if event["state"] == "inProgress" or not (wanted := self._pending.pop(event["guid"], None)):
            return
        if event["state"] == "completed":
            try:
                wanted.parent.mkdir(parents=True, exist_ok=True)
                path = shutil.move(self._incoming / event["guid"], _unused(wanted))
                if wanted.parent == self._folder:
                    self._files.append(str(path))
            except OSError as error:
                self._failure = f"The download {wanted.name} could not be saved in {wanted.parent}: {error.strerror}."
        self._activity.touch()


def safe_name(suggested: str) -> str:
    name = Path(re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", suggested).strip(". ").lstrip("-") or "download")
    stem, suffix = name.stem.encode()[:_MAX_STEM_BYTES], name.suffix.encode()[:_MAX_SUFFIX_BYTES]
    return (stem + suffix).decode(errors="ignore")


def _unused(path: Path) -> Path:
    names = (path if number == 1 else path.with_stem(f"{path.stem} ({number})") for number in count(1))
    return next(name for name in names if not name.exists())
