"""A process's wiring on Kafka: a client's, and the base of a worker's."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any, Self

from skillstream.errors import BrokerError, StorageError
from skillstream.events import types as events
from skillstream.events.kafka.cluster import PROMPT
from skillstream.events.kafka.heartbeats import BEAT
from skillstream.events.kafka.host import DeviceHost
from skillstream.events.kafka.link import Link, link_to
from skillstream.events.protocols import Emit
from skillstream.events.types import Event
from skillstream.ops.config import DEVICE_STAGES, Config, make_home
from skillstream.ops.engine import Engine
from skillstream.ops.kafka.routing import is_ordered
from skillstream.storage.blobs import SharedBlobs
from skillstream.storage.ledger import OpenRun

_logger = logging.getLogger("skillstream")


class KafkaEngine(Engine):
    def __init__(self, home: Path, config: Config, on_event: Callable[[Event], None] | None, link: Link) -> None:
        self.link, database = link, link.replica.database
        blobs = SharedBlobs(database, link.log.blobs.send, link.log.blobs.fetch)
        super().__init__(home, config, on_event, database, link.log, blobs, link.heartbeats.own)
        self.host = DeviceHost(link.log, self._stored, self._failed)
        self._linked = AsyncExitStack()
        self._changes: dict[str, asyncio.Event] = {}
        self._chores: set[asyncio.Task[None]] = set()
        self._closing: set[str] = set()
        link.follower.stored = self._followed
        self._heed_erasures(event for _, event in link.log.read(types=(events.RunErased,)))

    @classmethod
    async def open(
        cls, home: Path, config: Config, on_event: Callable[[Event], None] | None, stages: Sequence[str] = DEVICE_STAGES
    ) -> Self:
        classes = {name: config.stage(name) for name in stages}
        make_home(home)
        async with AsyncExitStack() as stack:
            link = await stack.enter_async_context(link_to(config.settings.kafka, home, is_ordered))
            engine = cls(home, config, on_event, link)
            engine.host.start({name: kind(engine.context) for name, kind in classes.items()})
            engine._linked = stack.pop_all()
        engine.spawn(engine._keep_watch())
        return engine

    async def refresh(self) -> None:
        await self.link.follower.catch_up()

    async def settled(self, run: str) -> None:
        hint = asyncio.get_running_loop().call_later(PROMPT, self._hint, run)
        try:
            await self.until(run, lambda: self.ledger.run(run) is None)
        finally:
            hint.cancel()
        await self.host.settled(run)

    async def until(self, run: str, holds: Callable[[], bool]) -> None:
        """Wait for something about a run to become true."""
        change = self._changes[run] = asyncio.Event()
        outage, began = self.config.settings.kafka.outage, time.monotonic()
        try:
            while not holds():
                if fault := self.link.follower.fault:
                    raise fault
                if time.monotonic() - max(began, self.link.heartbeats.last) > outage:
                    await self.refresh()  # raises, unless it is only this process that stood still
                change.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(BEAT):
                        await change.wait()
        finally:
            del self._changes[run]

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Work that ends with the engine at the latest."""
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def close(self) -> None:
        for task in (chores := list(self._chores)):
            task.cancel()
        await asyncio.gather(*chores, return_exceptions=True)
        async with self._linked:
            await super().close()

    def _followed(self, new: Sequence[Event]) -> None:
        self._stored(new)
        self._heed_erasures(new)
        for event in new:
            self._route(event)

    def _heed_erasures(self, new: Iterable[Event]) -> None:
        """Downloads are in the home of whichever process had the device."""
        for event in new:
            if isinstance(event, events.RunErased):
                try:
                    self.remove_downloads(event.run)
                except StorageError as error:
                    _logger.warning("Run %s was erased, but its downloads are still here. %s", event.run, error)

    def _observed(self, event: Event) -> bool:
        return self._root(event) in self.active

    def _root(self, event: Event) -> str:
        """The submitted run that an event stems from."""
        if isinstance(event, events.RunFinished):
            return event.parent or event.run
        known = self.ledger.run(event.run)
        return known.parent if known and known.parent else event.run

    def _route(self, event: Event) -> None:
        """Device stages get only the events of runs that this process may work on."""
        root, known = self._root(event), self.ledger.run(event.run)
        if change := self._changes.get(root):
            change.set()
        if not self._executes(root):
            return
        if isinstance(event, events.RunStopped):
            self.spawn(self._let_go(root, event))
        elif isinstance(event, events.RunFinished) or (known and not known.stopped):
            self.host.dispatch(root, event)

    def _executes(self, run: str) -> bool:
        """A client works on the runs that only it may, and leaves the others to workers."""
        if run not in self.active:
            return False
        _, submitted = next(self.log.read(run=run, types=(events.TaskSubmitted,)), (0, None))
        return isinstance(submitted, events.TaskSubmitted) and submitted.task.owner == self.desk.owner

    async def _let_go(self, run: str, stop: events.RunStopped) -> None:
        await self.host.cancel(run)
        await self.abandon(run, stop.code, stop.reason)

    async def _failed(self, event: Event, error: Exception, emit: Emit) -> None:
        known = self.ledger.run(event.run)
        # Losing the race for a claim is no failure of the run.
        if not (known and known.claimed and known.owner != self.desk.owner):
            await super()._failed(event, error, emit)

    async def _keep_watch(self) -> None:
        """Show that this process lives, and close the runs that nobody is going to finish."""
        while True:
            await asyncio.sleep(BEAT)
            try:
                await self.link.heartbeats.beat()
            except BrokerError as error:
                _logger.debug("No heartbeat was sent. %s", error)
                continue
            runs = self.ledger.open_runs()
            on_trial = {known.parent for known in runs.values()}
            for run, known in runs.items():
                if run not in self._closing and (stop := self._overdue(run, known, run in on_trial)):
                    self._closing.add(run)
                    self.spawn(self._reap(run, stop))

    def _overdue(self, run: str, known: OpenRun, on_trial: bool) -> events.RunStopped | None:
        root = known.parent or run
        if known.stopped:
            return known.stopped
        if known.owner == self.desk.owner:
            if root not in self.active:
                return events.RunStopped("interrupted", "Its process lost the broker before the run ended.")
            if known.claimed and known.kind != "lesson" and not known.finished and not self.host.is_busy(root):
                return events.RunStopped("internal_error", "No stage finished the run.")
        elif known.owner and self.link.heartbeats.is_silent(known.owner):
            return events.RunStopped("interrupted", "Its process stopped answering before the run ended.", True)
        if time.time() > known.expires and not on_trial and (known.finished or not known.claimed):
            return events.RunStopped("expired", f"Its deadline passed. {self._why_unserved(run, known)}")
        return None

    def _hint(self, run: str) -> None:
        """A task may wait for minutes, and its user should not have to guess why."""
        known = self.ledger.run(run)
        at_work = self.host.is_busy(run) or self.library.candidate(run)
        if known and (known.finished or not known.claimed) and not at_work:
            _logger.warning("Run %s is waiting. %s", run, self._why_unserved(run, known))

    def _why_unserved(self, run: str, known: OpenRun) -> str:
        seen = {type(event): event for _, event in self.log.read(run=run)}
        failure, submitted = seen.get(events.StageFailed), seen[events.TaskSubmitted]
        assert isinstance(submitted, events.TaskSubmitted)
        if isinstance(failure, events.StageFailed):
            return f"{failure.error} `skillstream dead-letters` lists the event."
        if known.finished:
            return "No worker has compiled its trace. Start one with `skillstream worker --stages compile`."
        if events.TaskMatched not in seen:
            return "No worker has matched it. Start one with `skillstream worker --stages match`."
        return f'No worker has a free device for "{submitted.task.target}". Start one that serves it.'

    async def _reap(self, run: str, stop: events.RunStopped) -> None:
        try:
            with suppress(StorageError):  # the next heartbeat tries again
                await self.stop(run, stop.code, stop.reason, silent=stop.silent)
        finally:
            self._closing.discard(run)
