"""How a run ended."""

from typing import Literal

from msgspec import Struct

from skillstream.errors import Code
from skillstream.schemas.target import Answer

Outcome = Literal["verified", "completed", "failed", "unknown"]
Route = Literal["replay", "assisted", "explored", "none"]


class Deviation(Struct, frozen=True):
    """A way in which the app differed from the skill."""

    level: Literal["minor", "moderate", "major"]
    state: str
    detail: str


class Result(Struct, frozen=True, kw_only=True):
    run_id: str
    outcome: Outcome
    code: Code
    reason: str
    route: Route = "none"
    answer: Answer = None
    files: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    """The commits that were sent."""
    deviations: tuple[Deviation, ...] = ()
    llm_calls: int = 0
    cost: float = 0.0
    """US dollars."""
    seconds: float = 0.0
    skill: str = ""
    """The id of the skill that was replayed."""
    version: int = 0
    learned: str = ""
    """The id of the skill that was stored from this run."""

    @property
    def ok(self) -> bool:
        return self.outcome in ("verified", "completed")
