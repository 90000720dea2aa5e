"""What is left of an erased run's events, and which blobs may go."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, Literal, get_origin

from msgspec import Struct
from msgspec.structs import fields, replace

from skillstream.events import types as events
from skillstream.events.protocols import Log
from skillstream.events.types import ERASED, Event
from skillstream.schemas.skill import Skill
from skillstream.storage.ledger import sealed

_NO_CONTENT = frozenset(
    {*Event.__struct_fields__, "run_id", "parent", "owner", "skill", "learned", "shortlist", "state", "target", "app"}
    | {"device", "app_version", "model", "stop_reason", "zone", "locale"}
)
"""Names of fields whose text comes from neither the request nor the screen. Any other is blanked, a new one too."""


def erased(event: Event) -> Event:
    """Its numbers, codes and ids stay, so projections fold as before. So does what it added to the library."""
    blank: Event = event if event.shapes_library else _blank(event)
    return blank


def _blank(value: Any, name: str = "") -> Any:
    if isinstance(value, Skill):
        return Skill(id=value.id, name=ERASED, app=value.app, source=value.source, phrasings=(), start=(), states=())
    if isinstance(value, Struct):
        return replace(value, **{each: _blank(getattr(value, each), each) for each in _free_fields(type(value))})
    if name in _NO_CONTENT or not value:
        return value
    if isinstance(value, str):
        return sealed(value) if name == "key" else ERASED
    if isinstance(value, tuple):
        return tuple(map(_blank, value))
    return type(value)() if isinstance(value, dict | list) else value


@cache
def _free_fields(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if get_origin(field.type) is not Literal]


def blobs_only_of(log: Log, chosen: Callable[[Event], bool], runs: Sequence[str] = ("",)) -> set[str]:
    """Those that the chosen events name, and no other event does. `runs` says where those are, if that is known."""
    theirs = {digest for run in runs for event, digest in _uses(log, run) if chosen(event)}
    theirs.difference_update(digest for event, digest in _uses(log) if not chosen(event))
    return theirs - {ERASED}


def _uses(log: Log, run: str = "") -> Iterator[tuple[Event, str]]:
    event: Any
    for kind, name in ((events.ScreenshotTaken, "image"), (events.ScreenObserved, "screen")):
        for _, event in log.read(types=(kind,), run=run):
            yield event, getattr(event, name)
