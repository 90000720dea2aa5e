"""One process's connections to Kafka."""

import asyncio
import logging
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, MessageSizeTooLargeError

from skillstream.errors import BrokerError, StorageError
from skillstream.events.kafka.security import greet, security_options
from skillstream.events.kafka.topics import MAX_RECORD, Topics, ensure_topics
from skillstream.schemas.settings import KafkaSettings

PROMPT = 8.0
"""Seconds for an answer that a person is waiting for."""
_POLL_MS = 500
_PARTING = 1.0

# With no handler Python prints their every retry. What cannot be retried reaches the user as a BrokerError.
for _library in ("aiokafka", "faust", "mode"):
    logging.getLogger(_library).addHandler(logging.NullHandler())


def headers_of(record: Any) -> dict[str, str]:
    return {name: (value or b"").decode(errors="replace") for name, value in record.headers or ()}


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self.settings, self.topics = settings, Topics.under(settings.prefix)
        self.security = security_options(settings)
        self._options = {"bootstrap_servers": settings.broker.replace(" ", ""), "client_id": "skillstream"}
        self._options |= self.security
        self._open = AsyncExitStack()
        self.library = TopicPartition(self.topics.library, 0)
        self.blobs = TopicPartition(self.topics.blobs, 0)
        self.heartbeats = TopicPartition(self.topics.heartbeats, 0)
        self.dead_letters = TopicPartition(self.topics.dead_letters, 0)
        self.events: list[TopicPartition] = []

    async def __aenter__(self) -> "Cluster":
        await greet(self.settings, self.security)
        async with AsyncExitStack() as stack, self.answering(self.settings.outage):
            self.admin = AIOKafkaAdminClient(**self._options)
            stack.push_async_callback(self.admin.close)
            await self.admin.start()
            partitions = await ensure_topics(self.admin, self.settings)
            self.events = [TopicPartition(self.topics.events, number) for number in range(partitions)]
            self._producer = AIOKafkaProducer(
                **self._options, acks="all", enable_idempotence=True, max_request_size=MAX_RECORD
            )
            stack.push_async_callback(_stop, self._producer, self._producer.client)
            await self._producer.start()
            # A broker answers a connection's requests in order, so one that waits for records can be asked nothing.
            self._asker = await stack.enter_async_context(self.reader({}))
            self._open = stack.pop_all()
        return self

    async def __aexit__(self, *raised: object) -> None:
        await self._open.aclose()

    @asynccontextmanager
    async def answering(self, seconds: float) -> AsyncIterator[None]:
        """Turns Kafka's errors, and its silence, into ours."""
        broker = f"The Kafka broker at {self.settings.broker}"
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise BrokerError(f"{broker} did not answer in {seconds:g} s. Check that it is up.") from None
        except MessageSizeTooLargeError:
            raise StorageError(f"A record is too large. Topics need max.message.bytes={MAX_RECORD}.") from None
        except KafkaError as error:
            raise BrokerError(f"{broker} failed: {error}. Check that it is up, and this user's rights.") from error

    def partition_of(self, run: str) -> TopicPartition:
        return self.events[zlib.crc32(run.encode()) % len(self.events)]

    async def send(
        self, to: TopicPartition, key: str, value: bytes | None, headers: Mapping[str, str] | None = None
    ) -> "asyncio.Future[Any]":
        """Queue a record behind those sent before it. The future has its offset once the replicas have it."""
        written = [(name, text.encode(errors="replace")) for name, text in (headers or {}).items()]
        sent: asyncio.Future[Any] = await self._producer.send(
            to.topic, value, key.encode(), to.partition, None, written
        )
        return sent

    async def write(
        self, to: TopicPartition, key: str, value: bytes | None, headers: Mapping[str, str] | None = None
    ) -> None:
        async with self.answering(self.settings.outage):
            await (await self.send(to, key, value, headers))

    async def ends(self, partitions: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        """The offset that each one's next record will have."""
        async with self.answering(PROMPT):
            return dict(await self._asker.end_offsets(list(partitions)))

    async def committed(self, group: str) -> dict[TopicPartition, int]:
        """Where a consumer group would go on from."""
        while True:
            try:
                found = await self.admin.list_consumer_group_offsets(group)
            except KafkaError as error:
                if not error.retriable:  # a new cluster makes its topic of offsets when first asked
                    raise
                await asyncio.sleep(_POLL_MS / 1000)
            else:
                return {partition: max(each.offset, 0) for partition, each in found.items()}

    @asynccontextmanager
    async def reader(self, starts: Mapping[TopicPartition, int]) -> AsyncIterator[AIOKafkaConsumer]:
        """A consumer in no group."""
        consumer = AIOKafkaConsumer(**self._options, enable_auto_commit=False, auto_offset_reset="earliest")
        try:
            async with self.answering(PROMPT):
                await consumer.start()
            await asyncio.sleep(0)  # it cannot be stopped in order until its own tasks have had a turn
            if starts:
                consumer.assign(list(starts))
            for partition, offset in starts.items():
                consumer.seek(partition, offset)
            yield consumer
        finally:
            await _stop(consumer, consumer._client)

    async def scan(self, partition: TopicPartition, start: int = 0) -> AsyncGenerator[list[ConsumerRecord], None]:
        """Batches of records, up to the partition's present end."""
        end = (await self.ends([partition]))[partition]
        if start >= end:
            return
        async with self.reader({partition: start}) as consumer:
            while await consumer.position(partition) < end:
                async with self.answering(self.settings.outage):
                    while not (batch := await consumer.getmany(timeout_ms=_POLL_MS)):
                        if await consumer.position(partition) >= end:
                            return
                yield batch[partition]


async def _stop(client: AIOKafkaProducer | AIOKafkaConsumer, connections: AIOKafkaClient) -> None:
    """With the broker gone, a producer's stop waits for ever, and a consumer's can raise `CancelledError`."""
    stopping = asyncio.ensure_future(client.stop())
    await asyncio.wait([stopping], timeout=_PARTING)
    stopping.cancel()
    await connections.close()
