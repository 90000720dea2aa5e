"""Past runs, read from the log."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from skillstream.errors import UsageError
from skillstream.events.emitter import derive_id
from skillstream.events.protocols import Log
from skillstream.events.types import (
    Event,
    RunFinished,
    SecretErased,
    SkillAccepted,
    SkillDiscarded,
    SkillRejected,
    TaskSubmitted,
)
from skillstream.schemas.outcome import Result
from skillstream.schemas.task import Task

RESULT_TYPES = (TaskSubmitted, RunFinished, SkillAccepted, SkillRejected, SkillDiscarded, SecretErased)
"""The events that a run's result is made from."""


class Run(Struct, frozen=True):
    id: str
    task: Task
    result: Result | None
    """None while it is running."""
    verdict: str = ""
    """What the compiler and the gate said of its trace."""


def read_run(log: Log, run: str) -> Run:
    """A run, with the result that its user gets: its own outcome, and what the gate then did."""
    return run_of(run, (event for _, event in log.read(run=run, types=RESULT_TYPES)))


def run_of(run: str, events: Iterable[Event]) -> Run:
    task, result, verdict, notes = None, None, None, {}
    for event in events:
        match event:
            case TaskSubmitted():
                task = event.task
            case RunFinished():
                result = event.result
            case SkillAccepted() | SkillRejected():
                verdict = event
            case SecretErased(prompted=True):
                notes["secret"] = "A secret was sent to the model before it was known to be one: change it."
            case SkillDiscarded():
                notes["skill"] = f"Version {event.version} of the skill was on probation, and is discarded."
    if task is None or not run:
        raise UsageError(f'There is no run "{run}". `skillstream runs` lists them.')
    if result and verdict:
        result = _after_gate(result, verdict)
    if result and notes:
        result = replace(result, reason=" ".join([result.reason, *notes.values()]))
    return Run(run, task, result, verdict.reason if verdict else "")


def trial_of(run: str) -> str:
    """The id that its trial has, if it has one."""
    return derive_id(run, "trial")[:16]


def recent_runs(log: Log, limit: int) -> list[Run]:
    """Newest first."""
    return [read_run(log, event.run) for _, event in log.read(types=(TaskSubmitted,), last=limit)][::-1]


def _after_gate(result: Result, verdict: SkillAccepted | SkillRejected) -> Result:
    if trial := verdict.trial:
        result = replace(
            result,
            llm_calls=result.llm_calls + trial.llm_calls,
            cost=result.cost + trial.cost,
            seconds=result.seconds + trial.seconds,
        )
    if isinstance(verdict, SkillAccepted):
        return replace(result, learned=verdict.skill.id, reason=f"{result.reason} {verdict.reason}")
    if verdict.undone:
        outcome = "failed" if trial and trial.outcome == "failed" else "unknown"
        reason = f"The task was done, then the reset hook undid it for a trial that did not pass. {verdict.reason}"
        return replace(result, outcome=outcome, code="undone", reason=reason)
    return replace(result, reason=f"{result.reason} No skill was stored: {verdict.reason}")
