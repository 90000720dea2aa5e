"""What every platform provides."""

from pathlib import Path
from typing import Any, Protocol

from skillstream.schemas.action import Action
from skillstream.schemas.screen import Element, Screen


class Device(Protocol):
    """One app's screens. Any method raises `DeviceError` if the device is gone or does not answer in time."""

    @property
    def name(self) -> str:
        """What it is, for people: "HeadlessChrome/156.0"."""

    async def start(self, folder: Path, *, signed_out: bool = False) -> None:
        """Bring the app to where each run starts. Downloads go to `folder`, which is made only if one arrives.

        `signed_out` first drops the session that the device keeps for this app.
        """

    async def observe(self) -> Screen:
        """The screen as it is now."""

    async def wait(self, timeout: float) -> bool:
        """Return True as soon as the screen may differ from the last one observed, or False after `timeout`."""

    async def act(self, action: Action, element: Element | None) -> None:
        """Send the action, at most once.

        Raises `NotSent` if the element is gone, changed, disabled or covered since it was observed.
        """

    async def screenshot(self) -> bytes:
        """A JPEG of the viewport."""

    async def evaluate(self, script: str) -> Any:
        """Run a hook's script in the app and return its value."""

    async def finish(self) -> None:
        """End a run: keep the session for later ones, in this process or another."""

    async def close(self) -> None:
        """Release the device. Safe to call twice."""
