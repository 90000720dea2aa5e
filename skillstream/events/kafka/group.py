"""A stage that needs no device, as a Faust agent in a consumer group of its own."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import faust
from aiokafka import TopicPartition

from skillstream.errors import BrokerError, StorageError
from skillstream.events.codec import decode, envelope_of
from skillstream.events.kafka.cluster import Cluster, headers_of
from skillstream.events.kafka.dead_letters import REDRIVE, bury
from skillstream.events.kafka.follower import Follower
from skillstream.events.kafka.replica import ERASES, Replica
from skillstream.events.kafka.topics import MAX_RECORD, group_of
from skillstream.events.types import Event

ATTEMPTS = 3
_PAUSE = 0.2
"""Seconds before the second attempt. The third waits twice as long."""
_SESSION = 6.0
"""Seconds before a dead member's partitions move: the least that a broker allows by default."""
_REBALANCE = 2 * _SESSION
_GLANCE = 2.0
_RESTART = 1.0
_STOPPING = 10.0

_logger = logging.getLogger("skillstream")


class _Boot(faust.App.BootStrategy):  # type: ignore[misc]
    """Only the consumer: events are written through the log, whose producer waits for all replicas."""

    enable_web = False
    enable_kafka_producer = False


class Group:
    """`handle` may raise, and is then tried again. `given_up` is told when it is not, and words the cause."""

    def __init__(
        self,
        name: str,
        consumes: Sequence[type[Event]],
        handle: Callable[[Event], Awaitable[None]],
        given_up: Callable[[Event, Exception], Awaitable[str]],
        cluster: Cluster,
        follower: Follower,
        replica: Replica,
    ) -> None:
        self._name, self._consumes, self._handle, self._given_up = name, tuple(consumes), handle, given_up
        self._cluster, self._follower, self._replica = cluster, follower, replica
        self._taken, self._busy = 0, False
        self.joined = asyncio.Event()

    async def serve(self, topics: Collection[str], folder: Path) -> None:
        """Until cancelled. Faust gives up on passing errors, such as a failed commit, so it is started anew."""
        while True:
            app = self._app(topics, folder)
            try:
                await app.start()
                fault = await self._watch(app, topics)
                _logger.warning("Stage %s lost its group, and joins it again: %s", self._name, fault)
            except Exception as error:
                _logger.warning("Stage %s cannot join its group, and tries again: %r", self._name, error)
            finally:
                await asyncio.wait([asyncio.ensure_future(app.stop())], timeout=_STOPPING)
            await asyncio.sleep(_RESTART)

    async def _watch(self, app: Any, topics: Collection[str]) -> str:
        """Return when Faust has crashed or, as it can after losing its session, has stopped delivering in silence."""
        cluster, idle = self._cluster, 0.0
        while not app.crashed:
            taken = self._taken
            await asyncio.sleep(_GLANCE)
            is_stuck = False
            if not self._busy and taken == self._taken:
                own = app.consumer.assignment()
                read = [each for each in (cluster.library, *cluster.events) if each.topic in topics]
                with suppress(BrokerError):
                    async with cluster.answering(_GLANCE):
                        committed = await cluster.committed(group_of(cluster.settings, self._name))
                    is_stuck = any(
                        self._follower.reached(each) > committed.get(each, 0)
                        for each in read
                        if app.rebalancing or each in own
                    )
            idle = idle + _GLANCE if is_stuck else 0.0
            if idle >= (_REBALANCE + _SESSION if app.rebalancing else _SESSION):
                return f"it was given none of its records for {idle:g} s"
        return repr(app.crash_reason)

    def _app(self, topics: Collection[str], folder: Path) -> Any:
        settings = self._cluster.settings
        app = faust.App(
            group_of(settings, self._name),
            broker=[f"kafka://{each.strip()}" for each in settings.broker.split(",")],
            broker_credentials=self._credentials(),
            broker_session_timeout=_SESSION,
            broker_heartbeat_interval=_SESSION / 12,
            broker_rebalance_timeout=_REBALANCE,
            broker_commit_interval=1.0,
            consumer_auto_offset_reset="earliest",
            consumer_max_fetch_size=MAX_RECORD,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            stream_recovery_delay=0,
            web_enabled=False,
            datadir=str(folder),
            loop=asyncio.get_running_loop(),
        )
        app.boot_strategy = _Boot(app)
        app.on_rebalance_complete.connect(self._note_joined, weak=False)

        async def agent(stream: Any) -> None:
            async for each in stream.events():
                self._taken, self._busy = self._taken + 1, True
                try:
                    await self._take(each.message)
                finally:
                    self._busy = False

        channel = app.topic(*topics, key_serializer="raw", value_serializer="raw")
        app.agent(channel, name=self._name)(agent)
        return app

    async def _note_joined(self, *sender: object, **details: object) -> None:
        self.joined.set()

    def _credentials(self) -> Any:
        options, settings = self._cluster.security, self._cluster.settings
        context = options["ssl_context"]
        if not settings.sasl:
            return faust.SSLCredentials(context) if context else None
        password = options["sasl_plain_password"]
        return faust.SASLCredentials(
            username=settings.username, password=password, ssl_context=context, mechanism=settings.sasl
        )

    async def _take(self, message: Any) -> None:
        """Never raises, because Faust would commit the offset and lose the event."""
        headers = headers_of(message)
        if message.value is None or ERASES in headers or headers.get(REDRIVE, self._name) != self._name:
            return
        while True:
            try:
                await self._deliver(message, redriven=REDRIVE in headers)
                return
            except StorageError as error:
                _logger.warning("Stage %s is waiting. %s", self._name, error)
                await asyncio.sleep(_RESTART)

    async def _deliver(self, message: Any, *, redriven: bool) -> None:
        source, run = TopicPartition(message.topic, message.partition), ""
        try:
            envelope = envelope_of(message.value)
            run, copy = envelope.run, decode(envelope.type, message.value)
        except StorageError as error:
            cause = str(error)
        else:
            if not isinstance(copy, self._consumes):
                return
            await self._follower.reach({source: message.offset + 1})
            first = self._replica.event(copy.id)
            if not isinstance(first, self._consumes) or not (redriven or first.time == copy.time):
                return
            cause = await self._attempt(first)
        if cause:
            _logger.warning("Stage %s sent a record to the dead letters. %s", self._name, cause)
            await bury(self._cluster, self._name, source, message.offset, message.value, run, cause)

    async def _attempt(self, event: Event, number: int = 1) -> str:
        """Why the event could not be handled, or ""."""
        try:
            await self._handle(event)
        except BrokerError:
            raise
        except Exception as error:
            if number == ATTEMPTS:
                return await self._given_up(event, error)
            await asyncio.sleep(_PAUSE * number)
            return await self._attempt(event, number + 1)
        return ""
