"""The skill library: each skill's versions, and how each has fared."""

from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from skillstream.errors import UsageError
from skillstream.events.database import Database
from skillstream.events.protocols import Log
from skillstream.events.types import (
    Event,
    PhrasingKept,
    RecompileRequested,
    RunErased,
    RunFinished,
    SkillAccepted,
    SkillCompiled,
    SkillDiscarded,
    SkillPromoted,
    SkillRejected,
    SkillRetired,
)
from skillstream.schemas.outcome import Result
from skillstream.schemas.skill import Skill
from skillstream.skills.requests.keeping import shadows, with_kept
from skillstream.storage.projection import Projection

MAX_VERSIONS = 3
RECENT_RUNS = 10
MAX_KEPT = 20
"""Phrasings that a skill keeps besides its own. The oldest make room."""


def worked(result: Result) -> bool | None:
    """What a run says of the skill that it replayed. A refusal, an outage or a missing row says nothing."""
    if result.code in ("drift", "unconfirmed", "verify_failed") or any(d.level == "major" for d in result.deviations):
        return False
    return True if result.ok else None


class Version(Struct):
    skill: Skill
    probation: bool
    recent: list[bool] = field(default_factory=list)
    """Whether it worked in each of its last runs."""
    successes: int = 0
    failures: int = 0
    stale: bool = False
    """A new version was asked for."""

    @property
    def status(self) -> str:
        return "stale" if self.stale else "probation" if self.probation else "active"


class Entry(Struct):
    versions: list[Version] = field(default_factory=list)
    """Oldest first. The last is the one that runs."""
    newest: int = 0
    barren: int = 0
    """How many versions in a row, up to the newest, have never worked for a request."""
    retired: bool = False
    kept: list[str] = field(default_factory=list)
    """Phrasings from requests that a model matched, oldest first. Each version has those that fill its slots."""

    def own(self, skill: Skill) -> Skill:
        """The skill without the kept phrasings."""
        first, *rest = skill.phrasings
        return replace(skill, phrasings=(first, *(each for each in rest if each not in self.kept)))

    def set_kept(self, kept: list[str]) -> None:
        for version in self.versions:
            version.skill = with_kept(self.own(version.skill), kept)
        self.kept = kept


class _State(Struct):
    entries: dict[str, Entry] = field(default_factory=dict)
    candidates: dict[str, Skill] = field(default_factory=dict)
    """Those at the gate, by the run that they were compiled from."""
    keepers: set[str] = field(default_factory=set)
    """The skills that have kept a phrasing."""


class Library(Projection[_State]):
    """Stages only read it. It changes through events."""

    snapshot = "library-2"
    types = (
        SkillCompiled,
        SkillAccepted,
        SkillRejected,
        SkillPromoted,
        SkillDiscarded,
        SkillRetired,
        RecompileRequested,
        RunFinished,
        PhrasingKept,
        RunErased,
    )

    def __init__(self, log: Log, database: Database) -> None:
        self.revision = 0
        """Grows whenever the skills in use may have changed."""
        super().__init__(log, database, _State())

    def current(self, app: str | None = None) -> Iterator[Version]:
        """The version that runs, of each skill that is in use."""
        for entry in self._state.entries.values():
            if entry.versions and not entry.retired and app in (None, entry.versions[-1].skill.app):
                yield entry.versions[-1]

    def entries(self) -> list[Entry]:
        return list(self._state.entries.values())

    def entry(self, skill: str) -> Entry | None:
        return self._state.entries.get(skill)

    def version(self, skill: str, number: int) -> Version | None:
        entry = self.entry(skill)
        return next((each for each in entry.versions if each.skill.version == number), None) if entry else None

    def candidate(self, run: str) -> Skill | None:
        return self._state.candidates.get(run)

    def find(self, name: str, app: str | None = None) -> Version:
        """The skill with this name, or with an id that starts so."""
        found = [
            each for each in self.current(app) if each.skill.name == name or (name and each.skill.id.startswith(name))
        ]
        if len(found) != 1:
            ids = ", ".join(f"{each.skill.id} ({each.skill.app})" for each in found)
            missing = f'There is no skill "{name}"{f" for {app}" if app else ""}.'
            raise UsageError(f'"{name}" could be {ids}. Give the id.' if found else missing)
        return found[0]

    def _apply(self, event: Event) -> None:
        self.revision += not isinstance(event, RunFinished)
        match event:
            case SkillCompiled():
                self._state.candidates[event.run] = event.skill
            case SkillRejected() | RunErased():
                self._state.candidates.pop(event.run, None)
            case SkillAccepted():
                self._state.candidates.pop(event.run, None)
                self._accept(event)
            case RunFinished(result=result) if version := self.version(result.skill, result.version):
                self._count(version, worked(result))
            case SkillPromoted() if version := self.version(event.skill, event.version):
                version.probation = False
            case SkillDiscarded() if version := self.version(event.skill, event.version):
                self._state.entries[event.skill].versions.remove(version)
            case RecompileRequested() if version := self.version(event.skill, event.version):
                version.stale = True
            case SkillRetired() if entry := self.entry(event.skill):
                entry.retired = True
            case PhrasingKept() if (entry := self.entry(event.skill)) and entry.versions:
                self._keep(entry, event.phrasing)

    def _keep(self, entry: Entry, phrasing: str) -> None:
        skill = entry.versions[-1].skill
        others = (each.skill for each in self.current(skill.app) if each.skill.id != skill.id)
        if with_kept(skill, [phrasing]) != skill and not any(shadows(phrasing, other) for other in others):
            self._state.keepers.add(skill.id)
            entry.set_kept([*entry.kept, phrasing][-MAX_KEPT:])

    def _accept(self, event: SkillAccepted) -> None:
        entry = self._state.entries.setdefault(event.skill.id, Entry())
        if entry.retired:
            entry.versions, entry.barren, entry.retired = [], 0, False
        last = entry.versions[-1] if entry.versions else None
        if last and not last.stale and replace(entry.own(last.skill), version=0) == entry.own(event.skill):
            last.probation = last.probation and event.probation
            return
        entry.newest += 1
        entry.barren += 1
        version = Version(with_kept(replace(event.skill, version=entry.newest), entry.kept), event.probation)
        entry.versions = [*entry.versions, version][-MAX_VERSIONS:]
        # What a skill was learned with outranks what another was only matched to.
        for other in map(self._state.entries.__getitem__, self._state.keepers):
            rival = other is not entry and other.versions and other.versions[-1].skill.app == event.skill.app
            if rival and (shadowing := [each for each in other.kept if shadows(each, event.skill)]):
                other.set_kept([each for each in other.kept if each not in shadowing])

    def _count(self, version: Version, success: bool | None) -> None:
        if success is None:
            return
        version.recent = [*version.recent, success][-RECENT_RUNS:]
        version.successes += success
        version.failures += not success
        if success:
            version.stale = False
            self._state.entries[version.skill.id].barren = 0
