"""Carries blobs over their topic. A process reads that topic only when it needs a blob that it does not have."""

import asyncio
from collections.abc import Collection
from typing import Any

from skillstream.events.kafka.cluster import Cluster
from skillstream.events.kafka.replica import Replica

CHUNK = 500_000
"""Bytes: half of what a broker takes by default."""
_CHUNKS = "CREATE TABLE IF NOT EXISTS chunks (key TEXT PRIMARY KEY, data BLOB NOT NULL)"


class Transfer:
    """Blobs are compressed here, as they are in the replica."""

    def __init__(self, cluster: Cluster, replica: Replica) -> None:
        self._cluster, self._replica, self._database = cluster, replica, replica.database
        self._unconfirmed: dict[str, tuple[bytes, list[asyncio.Future[Any]]]] = {}
        self._fetching = asyncio.Lock()
        with self._database.writing() as connection:
            connection.execute(_CHUNKS)

    async def send(self, digest: str, packed: bytes) -> None:
        """Queue it, so that it shares a round trip with the event that names it. That event's append flushes it."""
        if digest not in self._unconfirmed:
            async with self._cluster.answering(self._cluster.settings.outage):
                chunks = _chunks(digest, packed).items()
                sent = [await self._cluster.send(self._cluster.blobs, key, chunk) for key, chunk in chunks]
            self._unconfirmed[digest] = (packed, sent)

    async def flush(self) -> None:
        """The replica gets a blob only once the broker has it, because one that is there is never sent again."""
        for digest, (packed, sent) in list(self._unconfirmed.items()):
            await asyncio.wait(sent)
            if self._unconfirmed.pop(digest, None):
                for each in sent:
                    each.result()
                with self._database.writing() as connection:
                    connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, packed))

    async def fetch(self) -> None:
        """Bring every blob that the topic has into the replica."""
        partition = self._cluster.blobs
        async with self._cluster.answering(self._cluster.settings.outage):
            await self.flush()
        async with self._fetching:
            async for records in self._cluster.scan(partition, self._replica.offset(partition)):
                with self._database.writing() as connection:
                    for record in records:
                        _assemble(connection, (record.key or b"").decode(errors="replace"), record.value)
                self._replica.store((), {partition: records[-1].offset + 1})
                if any(record.value is None for record in records):
                    self._database.purge()

    async def erase(self, digests: Collection[str]) -> None:
        await self.fetch()
        for digest in digests:
            for (packed,) in self._database.query("SELECT data FROM blobs WHERE digest = ?", [digest]):
                for key in _chunks(digest, packed):
                    await self._cluster.write(self._cluster.blobs, key, None)


def _chunks(digest: str, packed: bytes) -> dict[str, bytes]:
    starts = range(0, len(packed), CHUNK)
    return {f"{digest}/{number}/{len(starts)}": packed[at : at + CHUNK] for number, at in enumerate(starts)}


def _assemble(connection: Any, key: str, chunk: bytes | None) -> None:
    digest, total = key.partition("/")[0], key.rpartition("/")[2]
    these = (f"{digest}/", f"{digest}0")  # "0" is the character after "/"
    if chunk is None:
        connection.execute("DELETE FROM blobs WHERE digest = ?", [digest])
    else:
        connection.execute("INSERT OR REPLACE INTO chunks VALUES (?, ?)", (key, chunk))
        parts = dict(connection.execute("SELECT key, data FROM chunks WHERE key > ? AND key < ?", these))
        keys = [f"{digest}/{number}/{total}" for number in range(len(parts))]
        if str(len(parts)) != total or parts.keys() != set(keys):
            return
        connection.execute(
            "INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, b"".join(map(parts.__getitem__, keys)))
        )
    connection.execute("DELETE FROM chunks WHERE key > ? AND key < ?", these)
