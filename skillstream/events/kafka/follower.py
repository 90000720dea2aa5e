"""Keeps a replica level with the topics."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from skillstream.errors import BrokerError
from skillstream.events.kafka.cluster import Cluster
from skillstream.events.kafka.heartbeats import Heartbeats
from skillstream.events.kafka.merge import Merge
from skillstream.events.kafka.replica import Replica
from skillstream.events.types import Event

_POLL = 1.0
_LULL = 0.1
"""Seconds. Under the 0.2 after which aiokafka fetches without the partitions whose records have not been taken."""
_BACKLOG = 20_000
"""Records of one partition that may wait in memory for another's, before it is left unread for a while."""


class Follower:
    def __init__(self, cluster: Cluster, replica: Replica, heartbeats: Heartbeats) -> None:
        self._cluster, self._replica, self._heartbeats = cluster, replica, heartbeats
        self._reached = {partition: replica.offset(partition) for partition in (cluster.library, *cluster.events)}
        self._merge = Merge(cluster.topics.events, cluster.topics.library, self._reached)
        self._moved = asyncio.Event()
        self._checked = time.monotonic()
        self._wanted = asyncio.Event()
        self.eager = True
        """Whether events matter as they arrive. If not, they are taken in batches, for a fraction of the CPU."""
        self.fault: Exception | None = None
        """Why it stopped for good."""
        self.stored: Callable[[Sequence[Event]], None] = lambda events: None
        """Told of new events before anyone who is waiting for them."""

    def reached(self, partition: TopicPartition) -> int:
        return self._reached[partition]

    async def reach(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Return when the replica has all that is before these offsets."""
        while any(self._reached[partition] < offset for partition, offset in offsets.items()):
            if self.fault:
                raise self.fault
            self._wanted.set()
            async with self._cluster.answering(self._cluster.settings.outage):
                await self._moved.wait()

    async def catch_up(self) -> None:
        await self.reach(await self._cluster.ends(self._reached))

    async def follow(self) -> None:
        try:
            starts = self._reached | await self._cluster.ends([self._cluster.heartbeats])
            async with self._cluster.reader(starts) as consumer:
                while True:
                    await self._poll(consumer)
                    if not self.eager:
                        with suppress(TimeoutError):
                            async with asyncio.timeout(_LULL):
                                await self._wanted.wait()
        except KafkaError as error:
            self.fault = BrokerError(f"Cannot read from Kafka: {error!r}. Check this user's rights.")
        except Exception as error:
            self.fault = error
        self._moved.set()

    async def _poll(self, consumer: AIOKafkaConsumer) -> None:
        batches = await consumer.getmany(timeout_ms=int(_POLL * 1000))
        for record in batches.pop(self._cluster.heartbeats, ()):
            self._heartbeats.hear(record)
        for partition, records in batches.items():
            self._merge.add(partition, records, records[-1].offset + 1)
        if time.monotonic() - self._checked > _POLL:
            await self._unblock(consumer)
        records = list(self._merge.ready())
        moved = {each: offset for each, old in self._reached.items() if (offset := self._merge.reached(each)) > old}
        if moved:
            if events := self._replica.store(records, moved):
                self.stored(events)
            self._reached |= moved
            self._wanted.clear()
            self._moved.set()
            self._moved = asyncio.Event()
        paused = consumer.paused()
        for partition in self._reached:
            if (self._merge.backlog(partition) > _BACKLOG) != (partition in paused):
                (consumer.resume if partition in paused else consumer.pause)(partition)

    async def _unblock(self, consumer: AIOKafkaConsumer) -> None:
        """Get past offsets that hold no record, and past headers that ask for too much."""
        for partition in self._reached:
            self._merge.add(partition, (), await consumer.position(partition))
        if needs := self._merge.needs():
            with suppress(BrokerError):
                self._merge.excuse(needs, await self._cluster.ends(self._reached))
        self._checked = time.monotonic()
