"""The log on Kafka. Writes go to the topics, and count as done once they have come back into the replica."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import groupby
from typing import Any

from aiokafka import TopicPartition

from skillstream.events.codec import encode
from skillstream.events.kafka.cluster import Cluster
from skillstream.events.kafka.dead_letters import erase_dead_letters
from skillstream.events.kafka.follower import Follower
from skillstream.events.kafka.merge import AFTER
from skillstream.events.kafka.replica import ERASES, Replica
from skillstream.events.kafka.transfer import Transfer
from skillstream.events.types import Event


def key_of(event: Event) -> str:
    """Each copy has its own. Under the id alone, compaction would keep the last copy, where the first must win."""
    return f"{event.id}/{event.time:.6f}"


class KafkaLog:
    """`is_ordered` picks the events whose order matters across runs. They go to the library topic."""

    def __init__(
        self, cluster: Cluster, replica: Replica, follower: Follower, is_ordered: Callable[[Event], bool]
    ) -> None:
        self._cluster, self._replica, self._follower, self._is_ordered = cluster, replica, follower, is_ordered
        self.blobs = Transfer(cluster, replica)
        self.read = replica.log.read

    async def append(self, events: Sequence[Event]) -> list[Event]:
        new = [event for event in events if not self._replica.event(event.id)]
        await self._write(new, {})
        return [event for event in new if (first := self._replica.event(event.id)) and first.time == event.time]

    async def erase(self, run: str, change: Callable[[Event], Event], blobs: Collection[str]) -> None:
        """Replicas forget at once. The broker's disk does when it next compacts."""
        await self._follower.catch_up()
        # All of them, changed or not: compaction leaves only the new records, which must be in the run's order.
        events = [change(event) for _, event in self.read(run=run)]
        winners = set(map(key_of, events))
        for partition, key in self._replica.copies(run):
            if key not in winners:
                await self._cluster.write(partition, key, None)
        await self.blobs.erase(blobs)
        await erase_dead_letters(self._cluster, run)
        await self._write([event for event in events if not event.shapes_library], {ERASES: " ".join(blobs)})

    async def _write(self, events: Sequence[Event], headers: Mapping[str, str]) -> None:
        for ordered, group in groupby(events, self._is_ordered):
            async with self._cluster.answering(self._cluster.settings.outage):
                sent = [await self._send(event, ordered, headers) for event in group]
                await self.blobs.flush()
                stored = [await each for each in sent]
            await self._follower.reach({TopicPartition(each.topic, each.partition): each.offset + 1 for each in stored})

    async def _send(self, event: Event, ordered: bool, headers: Mapping[str, str]) -> "asyncio.Future[Any]":
        own, library = self._cluster.partition_of(event.run), self._cluster.library
        to, other = (library, own) if ordered else (own, library)
        after = f"{other.partition}:{self._follower.reached(other)}"
        return await self._cluster.send(to, key_of(event), encode(event), {AFTER: after, **headers})
