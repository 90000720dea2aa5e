"""What a teacher can do in a lesson. The steps are written once, for both clients."""

import os
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypedDict, TypeVar, Unpack

from skillstream.runs.teacher import Order, Teacher
from skillstream.schemas.action import Action
from skillstream.schemas.outcome import Result
from skillstream.schemas.screen import Screen
from skillstream.schemas.skill import Skill
from skillstream.schemas.target import Table

R = TypeVar("R")
T = TypeVar("T")


class Where(TypedDict, total=False):
    """Which of several elements with one label is meant."""

    role: str | None
    """An ARIA role, such as "button" or "link"."""
    near: str | None
    """Text in the same row or group."""
    nth: int | None
    """Its number among them, from 1, or from -1 for the last. For the lines of a list."""


class Steps(ABC, Generic[R, T]):
    """A label is an element's visible name, or the text beside a field that has none.

    A step that cannot be taken raises `StepError`.
    """

    def click(self, label: str, **where: Unpack[Where]) -> R:
        return self._step(Action("click"), label, **where)

    def double_click(self, label: str, **where: Unpack[Where]) -> R:
        return self._step(Action("click", "double"), label, **where)

    def right_click(self, label: str, **where: Unpack[Where]) -> R:
        """Open the app's own context menu. The browser's cannot be seen."""
        return self._step(Action("click", "right"), label, **where)

    def long_press(self, label: str, **where: Unpack[Where]) -> R:
        return self._step(Action("click", "long"), label, **where)

    def swipe(self, direction: str, label: str | None = None, **where: Unpack[Where]) -> R:
        """Move a finger "up", "down", "left" or "right" over the labelled element, or over a phone's whole screen."""
        return self._step(Action("swipe", direction), label, **where)

    def launch(self, package: str) -> R:
        """Open another of the target's apps on a phone."""
        return self._step(Action("launch", package), None)

    def home(self) -> R:
        return self.press("Home")

    def type(
        self, label: str | None, text: str, *, slot: str = "", optional: bool = False, **where: Unpack[Where]
    ) -> R:
        """Make the field hold this text and no other. With no label, it is the field that has the focus.

        `slot` tells two slots with the same value apart. With `optional`, a request may leave the value out.
        """
        return self._step(Action("type", str(text)), label, slot=slot, optional=optional, **where)

    def select(self, label: str, option: str, *, slot: str = "", optional: bool = False, **where: Unpack[Where]) -> R:
        return self._step(Action("select", str(option)), label, slot=slot, optional=optional, **where)

    def check(self, label: str, on: bool = True, **where: Unpack[Where]) -> R:
        return self._step(Action("check", on=bool(on)), label, **where)

    def press(self, key: str, label: str | None = None, **where: Unpack[Where]) -> R:
        """Press a key, such as "Enter" or "Control+a", in the labelled element or the one that has the focus."""
        return self._step(Action("press", key), label, **where)

    def hover(self, label: str, **where: Unpack[Where]) -> R:
        return self._step(Action("hover"), label, **where)

    def scroll(self, direction: str = "", *, label: str | None = None, **where: Unpack[Where]) -> R:
        """Scroll "up" or "down", or until the labelled element is in view."""
        return self._step(Action("scroll", direction or ("" if label else "down")), label, **where)

    def upload(self, label: str, path: str | os.PathLike[str], **where: Unpack[Where]) -> R:
        return self._step(Action("upload", os.fspath(path)), label, **where)

    def download(self, label: str, **where: Unpack[Where]) -> R:
        """Click something that yields a file. Gives the file's path."""
        return self._step(Action("download"), label, **where)

    def back(self) -> R:
        return self._step(Action("back"), None)

    def read(self, label: str, *, name: str = "", **where: Unpack[Where]) -> R:
        """Give the value of a field, the cell under a column's header, or the text after a caption.

        It becomes the skill's answer. Several answers are told apart by `name`, which is the label unless given.
        """
        return self._step(Action("read", name or label), label, **where)

    def read_table(self, label: str | None = None, *, name: str = "", nth: int | None = None) -> T:
        """Give every row of a table, from all its pages. The label is its caption or one of its columns' headers."""
        rows: T = self.take(Order(Action("read_table", name or label or "table"), label, nth=nth))
        return rows

    def expect(self, text: str) -> R:
        """Wait for the text to show, and have every replay check for it."""
        return self._step(None, text)

    @abstractmethod
    def take(self, order: Order) -> Any: ...

    def _step(self, action: Action | None, label: str | None, **options: Any) -> R:
        taken: R = self.take(Order(action, label, **options))
        return taken


class AsyncLesson(Steps[Awaitable[str], Awaitable[Table]]):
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

    def take(self, order: Order) -> Awaitable[str | Table]:
        return self._teacher.take(order)


class Lesson(Steps[str, Table]):
    """`AsyncLesson`, with steps that block."""

    skill: Skill | None
    reason: str
    result: Result | None
    screen: Screen

    def __init__(self, twin: AsyncLesson, wait: Callable[[Callable[[], Awaitable[str | Table]]], str | Table]) -> None:
        self._twin, self._wait = twin, wait

    def take(self, order: Order) -> str | Table:
        return self._wait(lambda: self._twin.take(order))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._twin, name)
