"""Workers and clients on topics of their own."""

import asyncio
import time
from contextlib import ExitStack
from itertools import count
from uuid import uuid4

from skillstream import Client, KafkaSettings, Settings
from skillstream.events.kafka.cluster import Cluster
from skillstream.ops.kafka.spawning import WorkerProcess

GROUPS = "match,compile,recompile"
DEVICES = "replay,explore,gate"


class Rig(ExitStack):
    def __init__(self, address, folder, **kafka):
        super().__init__()
        self.kafka = {"broker": address, "prefix": f"t{uuid4().hex[:8]}", "partitions": 3, **kafka}
        self.folder, self._numbers = folder, count()
        self.workers = []

    def worker(self, stages, *, targets=(), swap=None, env=None):
        sections = {"kafka": self.kafka, "stages": swap or {}}
        sections |= {f"targets.{name}": entry for name, entry in dict(targets).items()}
        worker = WorkerProcess(self.folder / f"worker-{next(self._numbers)}", stages, sections, env)
        self.callback(worker.process.wait)
        self.callback(worker.process.kill)
        self.workers.append(worker)
        return worker

    def ready(self):
        for worker in self.workers:
            worker.wait_until_ready()

    def settings(self, **more):
        return Settings(kafka=KafkaSettings(**self.kafka), **more)

    def client(self, home=None, on_event=None, **settings):
        home = home or self.folder / f"client-{next(self._numbers)}"
        return self.enter_context(Client(home, settings=self.settings(**settings), on_event=on_event))

    def on_cluster(self, work):
        """Call an async function with a connection."""

        async def connected():
            async with Cluster(KafkaSettings(**self.kafka)) as cluster:
                return await work(cluster)

        return asyncio.run(connected())

    def records(self, *kinds):
        """All that is on the broker: of "events", "library", "blobs" or "dead_letters"."""

        async def read(cluster):
            found = [getattr(cluster, kind) for kind in kinds]
            partitions = [each for some in found for each in (some if isinstance(some, list) else [some])]
            return [record for each in partitions async for batch in cluster.scan(each) for record in batch]

        return self.on_cluster(read)


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return found
