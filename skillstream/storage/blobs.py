"""Screens and screenshots, stored once each under the hash of their content."""

import zlib
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Protocol

import msgspec

from skillstream.errors import StorageError
from skillstream.events.database import Database
from skillstream.schemas.screen import Screen


class Blobs(Protocol):
    async def put(self, data: bytes) -> str:
        """Store the data, and return its digest."""

    async def get(self, digest: str) -> bytes: ...


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


async def load_screen(blobs: Blobs, digest: str) -> Screen:
    return msgspec.json.decode(await blobs.get(digest), type=Screen)


class SqliteBlobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, data: bytes) -> str:
        digest = digest_of(data)
        if not self._has(digest):
            await self._keep(digest, zlib.compress(data, 1))
        return digest

    async def get(self, digest: str) -> bytes:
        for (data,) in self._database.query("SELECT data FROM blobs WHERE digest = ?", [digest]):
            return zlib.decompress(data)
        raise StorageError(f"Blob {digest} is not in {self._database.path}. It was erased or pruned.")

    async def digests(self) -> set[str]:
        return {digest for (digest,) in self._database.query("SELECT digest FROM blobs")}

    def _has(self, digest: str) -> bool:
        return bool(self._database.query("SELECT 1 FROM blobs WHERE digest = ?", [digest]))

    async def _keep(self, digest: str, packed: bytes) -> None:
        with self._database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, packed))


class SharedBlobs(SqliteBlobs):
    """The database is only a copy: `send` hands a blob to every process, and `fetch` brings in theirs."""

    def __init__(
        self, database: Database, send: Callable[[str, bytes], Awaitable[None]], fetch: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(database)
        self._send, self._fetch = send, fetch

    async def get(self, digest: str) -> bytes:
        if not self._has(digest):
            await self._fetch()
        return await super().get(digest)

    async def digests(self) -> set[str]:
        await self._fetch()
        return await super().digests()

    async def _keep(self, digest: str, packed: bytes) -> None:
        await self._send(digest, packed)
