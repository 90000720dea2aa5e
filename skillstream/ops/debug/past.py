"""The library as it once stood, and the surroundings in which a stage can change nothing."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any, cast

from skillstream.errors import StorageError, UsageError
from skillstream.events import types as events
from skillstream.events.protocols import Log, Stage
from skillstream.schemas.skill import Skill
from skillstream.storage.blobs import Blobs, digest_of
from skillstream.storage.library import Entry, Library, Version


class Absent:
    """Stands for a part of a stage's context that the past cannot offer."""

    available = False

    def __init__(self, what: str) -> None:
        self._what = what

    def __getattr__(self, name: str) -> Any:
        raise UsageError(f"The stage uses {self._what}, which it does not have when it is run over history.")


class PastLog:
    """A log that ends at position `end`, and takes no writes."""

    def __init__(self, log: Log | None = None) -> None:
        self._log, self.end = log, 0

    def read(self, *, last: int = 0, **which: Any) -> Iterator[tuple[int, events.Event]]:
        found = takewhile(lambda each: each[0] <= self.end, self._log.read(**which) if self._log else ())
        return iter(list(found)[-last:]) if last else found


class ScratchBlobs:
    """Reads through to other blobs, and keeps what is written to itself."""

    def __init__(self, held: Mapping[str, bytes], behind: Blobs | None = None) -> None:
        self._held, self._behind = dict(held), behind

    async def put(self, data: bytes) -> str:
        self._held[digest := digest_of(data)] = data
        return digest

    async def get(self, digest: str) -> bytes:
        if digest in self._held:
            return self._held[digest]
        if self._behind is None:
            raise StorageError(f"Blob {digest} is not in the recording.")
        return await self._behind.get(digest)


class _NoSnapshots:
    def query(self, *_: object) -> list[Any]:
        return []


class PastLibrary(Library):
    """It starts empty, and knows only what it is given."""

    def __init__(self) -> None:
        super().__init__(cast(Any, PastLog()), cast(Any, _NoSnapshots()))

    def fold(self, event: events.Event) -> None:
        self._apply(event)
        self.position += 1

    def hold(self, skill: Skill, *, stale: bool = False, on_trial_for: str = "") -> None:
        if on_trial_for:
            self._state.candidates[on_trial_for] = skill
        else:
            self._state.entries[skill.id] = Entry([Version(skill, False, stale=stale)], skill.version)


async def emitted_by(stage: Stage, event: events.Event) -> list[events.Event]:
    """What a stage emits for an event. None of it is stored."""
    emitted: list[events.Event] = []

    async def emit(*new: events.Event) -> None:
        emitted.extend(new)

    try:
        await stage.handle(event, emit)
    except Exception as error:
        emitted.append(events.StageFailed(repr(error)))
    return emitted


def past_versions(log: Log, skill: str) -> list[Skill]:
    """Every version that a skill has had, oldest first, including those that the library has dropped."""
    found: dict[int, Skill] = {}
    for _, entry in _entries(log, skill):
        found |= {version.skill.version: version.skill for version in entry.versions}
    return list(found.values())


def stored_before(log: Log, skill: str, position: int) -> Skill | None:
    """The version that was in use just before a position in the log."""
    stored = None
    for _, entry in takewhile(lambda each: each[0] < position, _entries(log, skill)):
        stored = entry.versions[-1].skill if entry.versions and not entry.retired else None
    return stored


def _entries(log: Log, skill: str) -> Iterator[tuple[int, Entry]]:
    """A skill's entry after each change to the library.

    Outcomes are nearly all of the library's events, and bear on versions only while one is stale. The rest are skipped.
    """
    library, before = PastLibrary(), 0
    rare: list[Any] = [kind for kind in Library.types if kind not in (events.RunFinished, events.SkillCompiled)]
    for position, event in log.read(types=rare):
        if (entry := library.entry(skill)) and any(version.stale for version in entry.versions[-1:]):
            for at, outcome in log.read(types=(events.RunFinished,), after=before):
                if at > position:
                    break
                library.fold(outcome)
        library.fold(event)
        before = position
        if entry := library.entry(skill):
            yield position, entry
