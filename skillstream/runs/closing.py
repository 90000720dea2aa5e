"""Gives an outcome to a run that cannot reach its own, from what the log says it had done."""

from skillstream.errors import Code
from skillstream.events.protocols import Emit
from skillstream.events.types import Event, RunFinished, RunStopped, SkillRejected
from skillstream.schemas.outcome import Result
from skillstream.storage.ledger import Ledger


def forced_result(ledger: Ledger, run: str, code: Code, reason: str) -> Result:
    known = ledger.run(run)
    commits = tuple(known.commits) if known else ()
    unsure = bool(commits)
    if known and (stop := known.stopped):
        code, reason, unsure = stop.code, stop.reason, unsure or (stop.silent and known.claimed)
    if commits:
        reason += f" It may have sent: {'; '.join(commits)}. Look at the app before you run this again."
    return Result(run_id=run, outcome="unknown" if unsure else "failed", code=code, reason=reason, effects=commits)


async def close_run(ledger: Ledger, emit: Emit, run: str, code: Code, reason: str) -> None:
    """Finish the run if it is open or, if it is waiting for the gate, reject its trace."""
    if known := ledger.run(run):
        event: Event = RunFinished(forced_result(ledger, run, code, reason), known.kind, known.parent, run=run)
        await emit(SkillRejected(reason, undone=known.reset, run=run) if known.finished else event)


async def stop_run(ledger: Ledger, emit: Emit, run: str, code: Code, reason: str, *, silent: bool = False) -> None:
    """Close a run on which another process may be at work, and its trial.

    The stop is stored first. Its owner sends no action whose intent comes after that, so the outcome, which is made
    from the intents before it, leaves none out.
    """

    async def fence(each: str) -> None:
        if ledger.run(each):
            await emit(RunStopped(code, reason, silent, run=each))

    await fence(run)
    for trial in ledger.trials(run):
        await fence(trial)
        await close_run(ledger, emit, trial, code, reason)
    await close_run(ledger, emit, run, code, reason)
