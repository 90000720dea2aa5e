"""The demo on Kafka: match, compile and recompile each in a process of its own, on topics that last only as long."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from msgspec.structs import asdict, replace

from skillstream.events.kafka.cluster import PROMPT, Cluster
from skillstream.ops.config import GROUP_STAGES
from skillstream.ops.kafka.spawning import WorkerProcess
from skillstream.schemas.settings import KafkaSettings


@contextmanager
def demo_workers(settings: KafkaSettings, say: Callable[[str], None]) -> Iterator[KafkaSettings]:
    settings = replace(settings, prefix=f"{settings.prefix}.demo-{uuid4().hex[:8]}")
    asyncio.run(_visit(settings, delete=False))
    with ExitStack() as stack:
        stack.callback(lambda: asyncio.run(_visit(settings, delete=True)))
        folder, workers = Path(stack.enter_context(TemporaryDirectory())), {}
        for stage in GROUP_STAGES:
            workers[stage] = WorkerProcess(folder / stage, stage, {"kafka": asdict(settings)})
            stack.callback(workers[stage].stop)
        for stage, worker in workers.items():
            worker.wait_until_ready()
            say(f"Stage {stage} runs in process {worker.process.pid}.")
        say(f"This process has the browser. They share the topics {settings.prefix}.* on {settings.broker}.\n")
        yield settings


async def _visit(settings: KafkaSettings, *, delete: bool) -> None:
    """Connecting creates the topics."""
    async with Cluster(settings) as cluster, cluster.answering(PROMPT):
        if delete:
            await cluster.admin.delete_topics(list(vars(cluster.topics).values()))
