"""What was done in a run, as the compiler needs it."""

from typing import Literal

from msgspec import Struct

from skillstream.schemas.action import Action


class Move(Struct, frozen=True, omit_defaults=True):
    """An action as it was taken."""

    action: Action
    screen: str
    """The blob of the screen that it was taken on."""
    element: int | None = None
    """An index into that screen."""
    slot: str = ""
    """The slot that its text came from, where the teacher said so."""
    near: str = ""
    """The text by which the teacher picked the row."""
    commit: bool = False
    """It is known to be a commit. The compiler may find more, never fewer."""
    answer: str = ""
    """What a read gave."""
    replayed: bool = False
    """A skill took it, before it handed over."""


class Trace(Struct, frozen=True, kw_only=True):
    instruction: str
    app: str
    source: Literal["lesson", "model"]
    slots: dict[str, str] | None = None
    """None leaves it to the compiler to find them."""
    hints: tuple[str, ...] = ()
    moves: tuple[Move, ...]
    last_screen: str
    expects: tuple[str, ...] = ()
