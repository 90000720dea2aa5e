"""Reruns every run in the homes under a folder."""

import asyncio
from contextlib import closing
from pathlib import Path

from skillstream.events.database import Database
from skillstream.events.sqlite import SqliteLog
from skillstream.events.types import BlobsExpired, RunErased, TaskSubmitted
from skillstream.ops.debug.printing import rerun_text
from skillstream.ops.debug.recording import Unrecorded, recording_of
from skillstream.ops.debug.rerun import Variation, rerun
from skillstream.storage.blobs import SqliteBlobs


def assert_all_rerun(folder: Path) -> None:
    """A Kafka client's or worker's copy of the log is a database of the same kind."""
    if paths := [path for path in folder.rglob("*.db") if path.with_suffix(".lock").exists()]:
        asyncio.run(_rerun(paths))


async def _rerun(paths: list[Path]) -> None:
    for path in paths:
        with closing(Database(path)) as database:
            log, blobs = SqliteLog(database), SqliteBlobs(database)
            # A copy holds only the screens that its process has needed. The process that ran the run has them all.
            may_lack = path.name != "log.db" or any(log.read(types=(RunErased, BlobsExpired)))
            for _, submitted in log.read(types=(TaskSubmitted,)):
                try:
                    recording = await recording_of(log, blobs, submitted.run)
                except Unrecorded:
                    if may_lack:
                        continue
                    raise
                report = await rerun(recording, Variation())
                assert report.divergence is None, rerun_text(report)
