"""What a teacher can do in a lesson. The steps are written once, for both clients."""

import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from skillstream.runs.teacher import Order, Teacher
from skillstream.schemas.action import Action
from skillstream.schemas.outcome import Result
from skillstream.schemas.screen import Screen
from skillstream.schemas.skill import Skill

R = TypeVar("R")


class Steps(ABC, Generic[R]):
    """A label is an element's visible name, or the text beside a field that has none.

    `role` is an ARIA role, and `near` is text in the same row or group. A step that cannot be taken raises `StepError`.
    """

    def click(self, label: str, *, role: str | None = None, near: str | None = None) -> R:
        return self.take(Order(Action("click"), label, role, near))

    def double_click(self, label: str, *, role: str | None = None, near: str | None = None) -> R:
        return self.take(Order(Action("click", "double"), label, role, near))

    def right_click(self, label: str, *, role: str | None = None, near: str | None = None) -> R:
        """Open the app's own context menu. The browser's cannot be seen."""
        return self.take(Order(Action("click", "right"), label, role, near))

    def type(
        self, label: str | None, text: str, *, role: str | None = None, near: str | None = None, slot: str = ""
    ) -> R:
        """Make the field hold this text and no other. With no label, it is the field that has the focus.

        `slot` tells two slots with the same value apart.
        """
        return self.take(Order(Action("type", str(text)), label, role, near, slot))

    def select(self, label: str, option: str, *, role: str | None = None, near: str | None = None, slot: str = "") -> R:
        return self.take(Order(Action("select", str(option)), label, role, near, slot))

    def check(self, label: str, on: bool = True, *, role: str | None = None, near: str | None = None) -> R:
        return self.take(Order(Action("check", on=bool(on)), label, role, near))

    def press(self, key: str, label: str | None = None, *, role: str | None = None, near: str | None = None) -> R:
        """Press a key, such as "Enter" or "Control+a", in the labelled element or the one that has the focus."""
        return self.take(Order(Action("press", key), label, role, near))

    def hover(self, label: str, *, role: str | None = None, near: str | None = None) -> R:
        return self.take(Order(Action("hover"), label, role, near))

    def scroll(
        self, direction: str = "", *, label: str | None = None, role: str | None = None, near: str | None = None
    ) -> R:
        """Scroll "up" or "down", or until the labelled element is in view."""
        return self.take(Order(Action("scroll", direction or ("" if label else "down")), label, role, near))

    def upload(
        self, label: str, path: str | os.PathLike[str], *, role: str | None = None, near: str | None = None
    ) -> R:
        return self.take(Order(Action("upload", os.fspath(path)), label, role, near))

    def download(self, label: str, *, role: str | None = None, near: str | None = None) -> R:
        """Click something that yields a file. Gives the file's path."""
        return self.take(Order(Action("download"), label, role, near))

    def back(self) -> R:
        return self.take(Order(Action("back")))

    def read(self, label: str, *, role: str | None = None, near: str | None = None, name: str = "") -> R:
        """Give the value of a field, the cell under a column's header, or the text after a caption.

        It becomes the skill's answer. Several answers are told apart by `name`, which is the label unless given.
        """
        return self.take(Order(Action("read", name or label), label, role, near))

    def expect(self, text: str) -> R:
        """Wait for the text to show, and have every replay check for it."""
        return self.take(Order(None, text))

    @abstractmethod
    def take(self, order: Order) -> R: ...


class AsyncLesson(Steps[Awaitable[str]]):
    """`skill`, `reason` and `result` are set when the lesson's block is left. `skill` is None if none was stored."""

    def __init__(self, teacher: Teacher) -> None:
        self._teacher = teacher
        self.skill: Skill | None = None
        self.reason = ""
        self.result: Result | None = None

    @property
    def screen(self) -> Screen:
        """The screen that the last step led to."""
        return self._teacher.screen

    def take(self, order: Order) -> Awaitable[str]:
        return self._teacher.take(order)


class Lesson(Steps[str]):
    """`AsyncLesson`, with steps that block."""

    skill: Skill | None
    reason: str
    result: Result | None
    screen: Screen

    def __init__(self, twin: AsyncLesson, wait: Callable[[Callable[[], Awaitable[str]]], str]) -> None:
        self._twin, self._wait = twin, wait

    def take(self, order: Order) -> str:
        return self._wait(lambda: self._twin.take(order))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._twin, name)
