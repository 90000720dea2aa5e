"""What replay can decide, and how far it has got."""

import math
from dataclasses import dataclass, field, replace

from skillstream.errors import Code
from skillstream.schemas.action import Action
from skillstream.schemas.outcome import Deviation
from skillstream.schemas.skill import State
from skillstream.schemas.slot import Value
from skillstream.schemas.target import Table
from skillstream.skills.screens.checking import Sent
from skillstream.skills.screens.tables import Reading
from skillstream.skills.screens.view import View


@dataclass(frozen=True)
class Progress:
    given: dict[str, Value]
    values: dict[str, str]
    """What fills each hole now."""
    expected: tuple[str, ...]
    """The states that may come next."""
    turns: dict[str, int] = field(default_factory=dict)
    """Which item of each list is being entered, from 0."""
    awaited: tuple[State, Sent] | None = None
    """The step that was sent and is not confirmed yet."""
    confirmed: bool = True
    """The screen showed the last commit's effect, and not merely no sign against it."""
    answers: dict[str, str] = field(default_factory=dict)
    passed: tuple[View, ...] = ()
    settings: tuple[Sent, ...] = ()
    """What was set since the last commit, and must still hold at the next."""
    cleared: tuple[tuple[int, int], ...] = ()
    """The page and ref of each click that cleared a dialog."""
    cover: int | None = None
    """The ref of what the device found lying over the element."""
    asides: tuple[Sent, ...] = ()
    """The scrolls or turns of a calendar that were sent in search of the next element."""
    sought: tuple[Sent, ...] = ()
    """The scrolls in search of this step's element."""
    reading: Reading | None = None
    chosen: tuple[int, int] | None = None
    """The page and ref of the element that the model picked for the next step."""

    def covered_by(self, cover: int | None) -> "Progress":
        return replace(self, cover=cover)

    def helped(self, state: State, view: View, index: int) -> "Progress":
        return replace(self, expected=(state.name,), chosen=(view.screen.page, view[index].ref))


@dataclass(frozen=True)
class Act:
    state: State
    action: Action
    index: int | None
    commit: bool
    then: Progress
    """The progress once the action is sent."""
    deviation: Deviation | None = None
    aside: bool = False
    """It clears a dialog, scrolls on or turns a page, and is no step of the skill's path."""


@dataclass(frozen=True)
class Advance:
    """Go on without acting: a step is confirmed, already holds, or is a read."""

    state: State
    then: Progress
    action: Action | None = None
    index: int | None = None
    answer: str | Table | None = None


@dataclass(frozen=True)
class Wait:
    seconds: float = math.inf
    """Less than the deadline, where nothing more is likely to come."""


@dataclass(frozen=True)
class Done:
    confirmed: bool


@dataclass(frozen=True)
class Stop:
    state: State
    code: Code
    reason: str
    unlocated: bool = False
    """The screen is the expected one, and only the step's element was not found on it."""


Decision = Act | Advance | Wait | Done | Stop
