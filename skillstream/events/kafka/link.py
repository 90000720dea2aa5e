"""Joins a process to the log on Kafka."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from skillstream.errors import BrokerError
from skillstream.events.codec import encode
from skillstream.events.emitter import derive_id
from skillstream.events.kafka.cluster import Cluster
from skillstream.events.kafka.follower import Follower
from skillstream.events.kafka.heartbeats import Heartbeats
from skillstream.events.kafka.log import KafkaLog, key_of
from skillstream.events.kafka.replica import Replica
from skillstream.events.types import Event, LogCreated
from skillstream.schemas.settings import KafkaSettings


@dataclass(frozen=True)
class Link:
    cluster: Cluster
    replica: Replica
    heartbeats: Heartbeats
    follower: Follower
    log: KafkaLog


@asynccontextmanager
async def link_to(settings: KafkaSettings, home: Path, is_ordered: Callable[[Event], bool]) -> AsyncIterator[Link]:
    """Gives the link once the replica has all that the topics held."""
    async with AsyncExitStack() as stack:
        cluster = await stack.enter_async_context(Cluster(settings))
        replica = Replica(home / "replicas" / await _identity(cluster))
        stack.callback(replica.close)
        heartbeats = Heartbeats(cluster, uuid4().hex[:16])
        follower = Follower(cluster, replica, heartbeats)
        following = asyncio.create_task(follower.follow())
        try:
            await follower.catch_up()
            yield Link(cluster, replica, heartbeats, follower, KafkaLog(cluster, replica, follower, is_ordered))
        finally:
            following.cancel()
            await asyncio.wait([following])
            with suppress(BrokerError):
                async with cluster.answering(1):
                    await heartbeats.end()


async def _identity(cluster: Cluster) -> str:
    """From the library topic's first record, so that a replica is never taken for that of other topics."""
    while True:
        async with aclosing(cluster.scan(cluster.library)) as batches:
            async for records in batches:
                return derive_id(cluster.topics.library, records[0].key)
        created = LogCreated(id=uuid4().hex[:24], time=time.time())
        await cluster.write(cluster.library, key_of(created), encode(created))
