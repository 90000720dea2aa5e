"""Gives an outcome to a run that cannot reach its own, from what the log says it had done."""

from skillstream.errors import Code
from skillstream.events.protocols import Emit
from skillstream.events.types import Event, RunFinished, SkillRejected
from skillstream.schemas.outcome import Result
from skillstream.storage.ledger import Ledger


def forced_result(ledger: Ledger, run: str, code: Code, reason: str) -> Result:
    known = ledger.run(run)
    commits = tuple(known.commits) if known else ()
    if commits:
        reason += f" It may have sent: {'; '.join(commits)}. Look at the app before you run this again."
    return Result(run_id=run, outcome="unknown" if commits else "failed", code=code, reason=reason, effects=commits)


async def close_run(ledger: Ledger, emit: Emit, run: str, code: Code, reason: str) -> None:
    """Finish the run if it is open or, if it is waiting for the gate, reject its trace."""
    if known := ledger.run(run):
        event: Event = RunFinished(forced_result(ledger, run, code, reason), known.kind, known.parent, run=run)
        await emit(SkillRejected(reason, undone=known.reset, run=run) if known.finished else event)
