"""Erasing a run, letting old blobs go, and rebuilding what is derived from the log."""

import time
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from skillstream.errors import UsageError
from skillstream.events.segments import Segments
from skillstream.events.types import BlobsExpired, RunErased, TaskSubmitted
from skillstream.ops.engine import EmbeddedEngine, Engine, remove_folder
from skillstream.storage.erasure import blobs_only_of, erased
from skillstream.storage.history import read_run, trial_of

if TYPE_CHECKING:
    from skillstream.ops.kafka.engine import KafkaEngine

_DAY = 86_400
_BLOBS_AT_ONCE = 20_000
"""On Kafka their digests travel in one record's header."""


async def erase_run(engine: Engine, run: str) -> list[str]:
    """Gives the ids of the run and of its trial. If it breaks off, it can be done again."""
    run = read_run(engine.log, run).task.parent or run  # a trial repeats its run's words
    submitted = [event for _, event in engine.log.read(run=trial_of(run), types=(TaskSubmitted,))]
    runs = [run, *(event.run for event in submitted)]
    if any(map(engine.ledger.run, runs)):
        raise UsageError(f"Run {run} is still under way. Wait for it, or end it with `skillstream runs cancel {run}`.")
    blobs = blobs_only_of(engine.log, lambda event: event.run in runs, runs)
    for each in runs:
        engine.remove_downloads(each)
        await engine.log.erase(each, erased, blobs if each == run else ())
        await engine.host.emitter("erasure", each)(RunErased())
    if not isinstance(engine, EmbeddedEngine):
        await _erase_other_copies(cast("KafkaEngine", engine), run)
    engine.save(always=True)
    return runs


async def _erase_other_copies(engine: "KafkaEngine", run: str) -> None:
    """Besides its live replicas a home may have idle ones, and the embedded log that was moved to Kafka."""
    engine.link.replica.remove_idle_siblings()
    if (engine.home / "log.db").exists():
        embedded = EmbeddedEngine(engine.home, engine.config, None)
        try:
            if any(embedded.log.read(run=run, types=(TaskSubmitted,))):
                await erase_run(embedded, run)
        finally:
            await embedded.close()


async def expire_blobs(engine: Engine, days: float) -> int:
    """Delete the screens and screenshots that no run has seen for this long, and give their number."""
    if not days >= 0:
        raise UsageError(f"The age must be 0 days or more, not {days}.")
    before, unclosed = time.time() - days * _DAY, engine.ledger.open_runs()
    stored = await engine.blobs.digests()
    old = sorted(stored & blobs_only_of(engine.log, lambda event: event.time < before and event.run not in unclosed))
    for at in range(0, len(old), _BLOBS_AT_ONCE):
        blobs, run = old[at : at + _BLOBS_AT_ONCE], uuid4().hex[:16]
        await engine.host.emitter("retention", run)(BlobsExpired(before, len(blobs)))
        await engine.log.erase(run, lambda event: event, blobs)
    engine.save(always=True)
    return len(old)


def rebuild(engine: Engine) -> None:
    """Fold the library and the ledger again. The index and the archive are made again when they are next needed."""
    if engine.active:
        raise UsageError("This client has runs under way. Let them end first.")
    remove_folder(engine.home / "index")
    Segments(engine.database.path).clear()
    engine.refold()
