"""Which processes are alive.

Silence is counted in this process's own heartbeats as they come back from the broker, and not on a clock. So a broker
that is down, or this process being frozen, makes nobody else look dead.
"""

import asyncio
import time

from aiokafka import ConsumerRecord

from skillstream.events.kafka.cluster import Cluster

BEAT = 1.0
"""Seconds."""


class Heartbeats:
    def __init__(self, cluster: Cluster, own: str) -> None:
        self._cluster, self.own = cluster, own
        self._beats = 0
        self._heard: dict[str, int] = {}
        self._asked: dict[str, int] = {}
        self.last = time.monotonic()
        """When one of our own last came back."""
        self._has_beaten = False

    async def beat(self) -> None:
        self._has_beaten = True
        await self._cluster.write(self._cluster.heartbeats, self.own, b"{}")

    async def end(self) -> None:
        """Let compaction drop this process's key."""
        if self._has_beaten:
            await self._cluster.send(self._cluster.heartbeats, self.own, None)

    def hear(self, record: ConsumerRecord) -> None:
        owner = (record.key or b"").decode(errors="replace")
        if owner == self.own:
            self._beats, self.last = self._beats + 1, time.monotonic()
        if record.value is None:
            self._heard.pop(owner, None)
        else:
            self._heard[owner] = self._beats

    def is_silent(self, owner: str) -> bool:
        since = self._heard[owner] if owner in self._heard else self._asked.setdefault(owner, self._beats)
        return (self._beats - since) * BEAT > self._cluster.settings.silence

    async def alive(self) -> set[str]:
        """Listens for long enough to hear each process once."""
        await asyncio.sleep(2 * BEAT)
        return {owner for owner in self._heard if not self.is_silent(owner)}
