"""Drives any device from synchronous tests."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any

from skillstream.devices.protocol import Device
from skillstream.schemas.action import Action, Verb
from skillstream.schemas.screen import Element, Screen

PATIENCE = 10.0


class Driver:
    def __init__(self, device: Device, folder: Path) -> None:
        self.device = device
        self.folder = folder
        self._runner = asyncio.Runner()
        self.run = self._runner.run

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        self.run(self.device.close())
        self._runner.close()

    def start(self, *, signed_out: bool = False) -> Screen:
        self.run(self.device.start(self.folder, signed_out=signed_out))
        return self.observe()

    def observe(self) -> Screen:
        return self.run(self.device.observe())

    def wait(self, timeout: float = PATIENCE) -> bool:
        return self.run(self.device.wait(timeout))

    def evaluate(self, script: str) -> Any:
        return self.run(self.device.evaluate(script))

    def finish(self) -> None:
        self.run(self.device.finish())

    def until(self, holds: Callable[[Screen], object]) -> Screen:
        """Observes as replay does, so a change that does not wake `wait` fails the test."""
        deadline = monotonic() + PATIENCE
        while not holds(screen := self.observe()):
            assert self.wait(deadline - monotonic()), f"Nothing woke the device. It shows {screen}"
            assert monotonic() < deadline, f"The screen never became as expected: {screen}"
        return screen

    def sees(self, name: str) -> Screen:
        return self.until(lambda screen: name in names(screen))

    def find(self, name: str) -> Element:
        return named(self.sees(name), name)

    def act(self, verb: Verb, on: Element | str | None = None, text: str = "", *, state: bool = True) -> None:
        self.run(self.device.act(Action(verb, text, state), self.find(on) if isinstance(on, str) else on))


def names(screen: Screen) -> list[str]:
    return [element.name for element in screen.elements if element.name]


def named(screen: Screen, name: str) -> Element:
    (element,) = (element for element in screen.elements if element.name == name)
    return element


def outline(screen: Screen) -> list[str]:
    """One line an element, indented by depth."""
    depths = {-1: -1}
    for index, element in enumerate(screen.elements):
        depths[index] = depths[element.parent] + 1
    return [f"{' ' * depths[at]}{each.role} {each.name}".rstrip() for at, each in enumerate(screen.elements)]
