"""What was done in a run, as the compiler needs it."""

from typing import Literal

from msgspec import Struct, field

from skillstream.schemas.action import Action
from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Value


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
    """What a read gave; for a table, how many rows."""
    optional: bool = False
    """A request may leave out the value that it enters."""
    replayed: bool = False
    """A skill took it, before it handed over."""


class Trace(Struct, frozen=True, kw_only=True):
    instruction: str
    app: str
    source: Literal["lesson", "model"]
    slots: dict[str, str] | None = None
    """Each value as the instruction writes it, a list's as `name#1`. None leaves it to the compiler to find them."""
    repairs: Skill | None = None
    values: dict[str, Value] = field(default_factory=dict)
    """For a repair: the skill that the run began with, and the values that it was given."""
    time: float
    zone: str
    locale: str
    hints: tuple[str, ...] = ()
    moves: tuple[Move, ...]
    last_screen: str
    expects: tuple[str, ...] = ()
