"""The rows of the SQL views, and how events become them. docs/analytics.md explains each column.

A change to their shape or meaning needs a new `segments.FORMAT`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from skillstream.events import types as events
from skillstream.events.types import Event
from skillstream.schemas.outcome import Result
from skillstream.skills.text.template import QUOTES
from skillstream.storage.history import RESULT_TYPES, run_of

Placed = tuple[int, Event]
"""An event and its position in the log."""

_VALUE = re.compile("|".join([*(rf"(?<!\w){a}.*?{b}(?!\w)" for a, b in QUOTES.items()), r"\d+(?:[.,:/-]\d+)*"]), re.S)
CLOSING = frozenset({events.RunFinished, events.SkillAccepted, events.SkillRejected})


class Row(Struct, gc=False):
    position: int
    time: float
    run_id: str


class EventRow(Row, gc=False):
    id: str
    type: str
    stage: str
    cause: str
    data: bytes


class RunRow(Row, gc=False):
    kind: str
    parent: str
    instruction: str
    shape: str
    target: str
    app: str
    mode: str
    dry_run: bool
    key: str | None
    submitter: str
    tags: tuple[str, ...]
    device: str = ""
    app_version: str = ""
    operations: str = ""
    skill: str = ""
    version: int = 0
    ok: bool | None = None
    outcome: str | None = None
    code: str | None = None
    reason: str | None = None
    route: str | None = None
    answer: str | None = None
    files: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    deviations: tuple[tuple[str, str, str], ...] = ()
    llm_calls: int | None = None
    cost: float | None = None
    seconds: float | None = None
    learned: str = ""


class StepRow(Row, gc=False):
    kind: str
    skill: str
    version: int
    number: int
    state: str
    visit: int
    actor: str
    status: Literal["started", "held_back", "sent", "confirmed", "skipped"]
    verb: str | None = None
    description: str | None = None
    operation: str | None = None
    is_commit: bool = False
    seconds: float | None = None


class FailureRow(Row, gc=False):
    kind: str
    skill: str
    version: int
    state: str
    cause: str
    detail: str
    screen: str
    recovered: bool | None


class MatchRow(Row, gc=False):
    kind: str
    app: str
    instruction: str
    verdict: str
    method: str
    skill: str
    version: int
    slots: str
    shortlist: tuple[str, ...]
    refusal: bool
    reason: str
    llm_calls: int
    cost: float


class CallRow(Row, gc=False):
    purpose: str
    model: str
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int
    cost: float
    seconds: float
    stop_reason: str


TABLES: dict[str, type[Row]] = {
    "events": EventRow,
    "runs": RunRow,
    "steps": StepRow,
    "failures": FailureRow,
    "matches": MatchRow,
    "llm_calls": CallRow,
}
Rows = dict[str, list[Any]]


def match_row(position: int, event: events.TaskMatched) -> MatchRow:
    task, slots = event.task, msgspec.json.encode(event.values).decode()
    asked = (position, event.time, event.run, task.kind, task.app, task.instruction, event.verdict, event.by)
    return MatchRow(
        *asked,
        event.skill,
        event.version,
        slots,
        event.shortlist,
        event.refusal,
        event.reason,
        event.llm_calls,
        event.cost,
    )


def call_row(position: int, event: events.ModelCalled) -> CallRow:
    own = CallRow.__struct_fields__[len(Row.__struct_fields__) :]
    return CallRow(position, event.time, event.run, *(getattr(event, name) for name in own))


def closed_at(story: Sequence[Placed]) -> int | None:
    """The position from which a run's rows are final: its outcome's or, if it left a trace, the gate's verdict's."""
    finished = judged = False
    for position, event in story:
        if type(event) in CLOSING:
            finished = finished or isinstance(event, events.RunFinished)
            judged = judged or not (isinstance(event, events.RunFinished) and event.learning)
            if finished and judged:
                return position
    return None


def add_run(rows: Rows, story: Sequence[Placed]) -> None:
    """Add the run, its steps and its failures. `story` is its events."""
    position, first = next((each for each in story if type(each[1]) is events.TaskSubmitted), (0, None))
    if not (isinstance(first, events.TaskSubmitted) and first.run):
        return
    task = first.task
    asked = (task.kind, task.parent, task.instruction, _VALUE.sub("…", task.instruction), task.target, task.app)
    run = RunRow(position, first.time, first.run, *asked, task.mode, task.dry_run, task.key, task.submitter, task.tags)
    result = run_of(first.run, [event for _, event in story if type(event) in RESULT_TYPES]).result
    if result:
        _end(run, result)
    steps = _steps(run, story)
    run.operations = "\n".join([step.operation for step in steps if step.operation and step.status != "held_back"])
    rows["runs"].append(run)
    rows["steps"] += steps
    if not result or result.deviations or not result.ok:
        rows["failures"] += _failures(run, story)


def _end(run: RunRow, result: Result) -> None:
    run.ok, run.outcome, run.code, run.reason = result.ok, result.outcome, result.code, result.reason
    run.route, run.files, run.effects, run.learned = result.route, result.files, result.effects, result.learned
    run.llm_calls, run.cost, run.seconds = result.llm_calls, result.cost, result.seconds
    run.skill, run.version = result.skill, result.version
    run.answer = None if result.answer is None else msgspec.json.encode(result.answer).decode()
    run.deviations = tuple((each.level, each.state, each.detail) for each in result.deviations)


def _steps(run: RunRow, story: Sequence[tuple[int, Any]]) -> list[StepRow]:
    """Also gives the run its device, and its skill if no result names it. Class patterns would take twice as long."""
    steps: list[StepRow] = []
    visits: Counter[str] = Counter()

    def add(position: int, event: Any, actor: str, status: Any) -> StepRow:
        visit = visits[event.state] = visits.get(event.state, 0) + 1
        where = (run.kind, run.skill, run.version, len(steps) + 1, event.state, visit)
        steps.append(StepRow(position, event.time, run.run_id, *where, actor, status))
        return steps[-1]

    step = None
    for position, event in story:
        kind = type(event)
        if kind is events.ActionStarted:
            step = add(position, event, event.by, "started")
            step.verb, step.description, step.is_commit = event.action.verb, event.description, event.commit
            step.operation = _operation(event)
        elif kind is events.ActionSent and step:
            step.status, step.seconds = "sent", event.seconds
        elif kind is events.StepConfirmed:
            if step and step.state == event.state and step.status == "sent":
                step.status, step.seconds = "confirmed", event.time - step.time
            else:
                add(position, event, "skill", "skipped" if event.skipped else "confirmed")
        elif kind is events.ActionHeldBack and step:
            step.status = "held_back"
        elif kind is events.CommitNoticed and step:
            step.is_commit = True
        elif kind is events.DeviceStarted:
            run.device, run.app_version = event.device, event.app_version
        elif kind is events.TaskMatched and event.verdict == "full" and not run.skill:
            run.skill, run.version = event.skill, event.version
    return steps


def _operation(event: events.ActionStarted) -> str:
    """The description without the value, so that the same step counts as one whatever was entered."""
    verb, description = event.action.verb, event.description
    if verb not in ("type", "upload", "select"):
        return description
    _, joint, element = description.rpartition('" in "' if verb == "select" else '" into "')
    return f"{verb}{joint[1:]}{element}" if joint else verb


def _failures(run: RunRow, story: Sequence[Placed]) -> list[FailureRow]:
    found, state, screen = [], "", ""
    whose = (run.run_id, run.kind, run.skill, run.version)
    for position, event in story:
        match event:
            case events.ScreenObserved():
                screen = event.screen
            case events.ActionStarted() | events.StepConfirmed():
                state = event.state
            case events.DeviationFound(deviation=deviation):
                state = deviation.state
                found.append(
                    FailureRow(position, event.time, *whose, state, deviation.level, deviation.detail, screen, run.ok)
                )
            case events.RunFinished() if run.code and not run.ok and run.code != "dry_run":
                found.append(FailureRow(position, event.time, *whose, state, run.code, run.reason or "", screen, False))
    return found
