"""Puts the records of several partitions into one order, in which nothing comes before what its writer had seen."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence

from aiokafka import ConsumerRecord, TopicPartition

from skillstream.events.kafka.cluster import headers_of

AFTER = "after"
"""A header, `PARTITION:OFFSET`: that partition of the other topic must first be read up to that offset."""
_PLACE = re.compile(r"([0-9]{1,9}):([0-9]{1,19})")


class Merge:
    def __init__(self, events: str, library: str, starts: Mapping[TopicPartition, int]) -> None:
        self._other = {events: library, library: events}
        self._fetched = dict(starts)
        self._waiting: dict[TopicPartition, deque[ConsumerRecord]] = {partition: deque() for partition in starts}
        self._excused: set[tuple[TopicPartition, int]] = set()

    def reached(self, partition: TopicPartition) -> int:
        """All that is before this offset has been given out, or was compacted away."""
        waiting = self._waiting[partition]
        return int(waiting[0].offset) if waiting else self._fetched[partition]

    def backlog(self, partition: TopicPartition) -> int:
        return len(self._waiting[partition])

    def add(self, partition: TopicPartition, records: Sequence[ConsumerRecord], position: int) -> None:
        self._waiting[partition].extend(records)
        self._fetched[partition] = position

    def ready(self) -> Iterator[ConsumerRecord]:
        moved = True
        while moved:
            moved = False
            for waiting in self._waiting.values():
                while waiting and not self._need(waiting[0]):
                    moved = True
                    yield waiting.popleft()

    def needs(self) -> list[tuple[TopicPartition, int]]:
        """What the records that are held back are waiting for."""
        return [need for waiting in self._waiting.values() if waiting and (need := self._need(waiting[0]))]

    def excuse(self, needs: Sequence[tuple[TopicPartition, int]], ends: Mapping[TopicPartition, int]) -> None:
        """Wait no longer for what no writer can have seen. One wrong header must not stop every reader."""
        self._excused |= {(partition, offset) for partition, offset in needs if offset > ends[partition]}

    def _need(self, record: ConsumerRecord) -> tuple[TopicPartition, int] | None:
        if not (place := _PLACE.fullmatch(headers_of(record).get(AFTER, ""))):
            return None
        partition, offset = need = TopicPartition(self._other[record.topic], int(place[1])), int(place[2])
        met = partition not in self._waiting or self.reached(partition) >= offset or need in self._excused
        return None if met else need
