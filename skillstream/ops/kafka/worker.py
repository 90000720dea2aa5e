"""A process that runs some of the stages for everyone."""

import asyncio
import logging
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from skillstream.errors import BrokerError, SkillstreamError, StorageError, UsageError
from skillstream.events import types as events
from skillstream.events.kafka.heartbeats import BEAT
from skillstream.events.protocols import Stage
from skillstream.events.types import Event
from skillstream.ops.config import DEVICE_STAGES, FILE, STAGES, Config
from skillstream.ops.kafka.engine import KafkaEngine
from skillstream.ops.kafka.routing import sources
from skillstream.schemas.target import Served, Target

GRACE = 25.0
"""Seconds that runs under way get at a shutdown: a little less than an orchestrator's usual 30."""
ARCHIVE_EVERY = 60.0
"""Seconds. Each round writes the newest segment again, which takes up to half of one."""

_logger = logging.getLogger("skillstream")


class Worker(KafkaEngine):
    def __init__(self, *wiring: Any) -> None:
        super().__init__(*wiring)
        self.targets: dict[str, Target] = {}
        """Those that it takes runs for."""
        self._won: set[str] = set()

    async def serve(self, groups: Sequence[str], targets: Sequence[Target]) -> None:
        """Return once every stage is at work."""
        await self.link.heartbeats.beat()
        self.save()
        self.targets = {target.name: target for target in targets}
        for run in self.ledger.open_runs():
            for _, event in self.log.read(run=run, types=(events.TaskMatched,)):
                self._route(event)
        self.link.follower.eager = bool(targets)
        built = {name: self.config.stage(name)(self.context) for name in groups}
        served = tuple(Served(each.name, each.address, each.app, each.devices) for each in targets)
        stages = (*groups, *(DEVICE_STAGES if targets else ()))
        await self.host.emitter("worker", self.desk.owner)(events.WorkerStarted(socket.gethostname(), stages, served))
        await asyncio.gather(*(self._join(name, stage) for name, stage in built.items()))

    async def keep_archiving(self) -> None:
        from skillstream.ops.analytics import archive  # other workers load no Parquet library

        while True:
            try:
                if (done := await archive(self)).added:
                    _logger.info("Added %d events to %s.", done.added, done.folder)
            except StorageError as error:
                _logger.warning("Archiving failed, and will be tried again. %s", error)
            await asyncio.sleep(ARCHIVE_EVERY)

    async def drain(self, hurry: asyncio.Event) -> None:
        """Take no more runs, give those under way time to end, and close what is left of them."""
        self.targets = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(GRACE):
                for run in list(self.active):
                    if not self._owns(run):
                        await self.host.cancel(run)
                while any(map(self._owns, self.active)) and not hurry.is_set():
                    await asyncio.sleep(BEAT / 20)
        await asyncio.gather(*(self._cut_short(run) for run in list(self.active)))

    async def _cut_short(self, run: str) -> None:
        await self.host.cancel(run)
        with suppress(BrokerError):
            await self.refresh()  # a claim may have been on its way
            if self._owns(run):
                await self.abandon(run, "interrupted", "Its worker was shut down.")

    def _owns(self, run: str) -> bool:
        known = self.ledger.run(run)
        return known.owner == self.desk.owner if known else self.host.is_busy(run)

    def _executes(self, run: str) -> bool:
        known = self.ledger.run(run)
        return run in self._won or (run in self.active and known is not None and not known.claimed)

    def _route(self, event: Event) -> None:
        known = self.ledger.run(event.run)
        if isinstance(event, events.RunClaimed) and event.owner == self.desk.owner and event.run in self.active:
            self._won.add(event.run)
        elif isinstance(event, events.TaskMatched) and known and not known.owner and self.ledger.is_running(event.run):
            self._offer(event)
        super()._route(event)

    def _offer(self, event: events.TaskMatched) -> None:
        """Queue for a device. A claim is made only with one in hand, so an idle worker gets there before a busy one."""
        target = self.targets.get(event.task.target)
        if target and target.app == event.task.app and event.run not in self.active:
            self.active.add(event.run)
            self.desk.assign(event.run, target)
            self.spawn(self._attend(event.run))

    async def _attend(self, run: str) -> None:
        def is_over() -> bool:
            known = self.ledger.run(run)
            return known is None or known.owner not in ("", self.desk.owner)

        while not is_over():
            with suppress(BrokerError):
                await self.until(run, is_over)
            if self.link.follower.fault:
                return
        await (self.host.settled(run) if run in self._won else self.host.cancel(run))
        if run in self._won:
            await self.abandon(run, "internal_error", "No stage finished the run.")
        self.active.discard(run)
        self._won.discard(run)
        self.desk.forget(run)

    async def _join(self, name: str, stage: Stage) -> None:
        from skillstream.events.kafka.group import Group  # Faust is slow to import, and devices do without it

        link, handle = self.link, partial(self._handle, name, stage)
        given_up = partial(self._given_up, name)
        group = Group(name, stage.consumes, handle, given_up, link.cluster, link.follower, link.replica)
        topics = {partition.topic for partition in sources(link.cluster, stage.consumes)}
        self.spawn(group.serve(topics, self.home / "faust"))
        await group.joined.wait()

    async def _handle(self, name: str, stage: Stage, event: Event) -> None:
        if isinstance(event, events.TaskSubmitted) and self.library.position < event.task.library_position:
            await self.refresh()
        if isinstance(event, events.TaskSubmitted | events.TraceRecorded) and not self.ledger.run(event.run):
            return  # history, read again: there is no one to answer, and a match may cost a model call
        await stage.handle(event, self.host.emitter(name, event.run, event.id))

    async def _given_up(self, name: str, event: Event, error: Exception) -> str:
        """An error with a code of its own is the run's outcome. After any other the run waits to be redriven."""
        code, reason = self.explain(error)
        # Not under the stage's name: it would take the id of the stage's first event, which a redrive is to emit.
        await self.host.emitter(f"{name} host", event.run, event.id)(events.StageFailed(reason))
        if isinstance(error, SkillstreamError) and not isinstance(error, StorageError):
            await self.stop(event.run, code, reason)
        return reason


async def work(home: Path, config: Config, stages: Sequence[str]) -> None:
    """Until SIGINT or SIGTERM. A second one cuts short the runs that are under way."""
    named, archives = bool(stages), "archive" in stages
    stages = [name for name in stages if name != "archive"]
    for name in stages:
        config.stage(name)
    on_devices = any(name in DEVICE_STAGES for name in stages) if named else bool(config.targets)
    if on_devices and not config.targets:
        raise UsageError(f"Replay, explore and gate need a target to serve. Add one to {FILE}.")
    targets = [config.target(name) for name in config.targets] if on_devices else []
    groups = [name for name in dict.fromkeys(stages if named else STAGES) if name not in DEVICE_STAGES]
    worker = await Worker.open(home, config, None, DEVICE_STAGES if on_devices else ())
    stop, hurry = asyncio.Event(), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, lambda: (hurry if stop.is_set() else stop).set())

    async def serve() -> None:
        await worker.serve(groups, targets)
        if archives:
            worker.spawn(worker.keep_archiving())
        serving = [*groups, *["archive"] * archives, *(f"{each.name} ({each.devices} devices)" for each in targets)]
        _logger.info("Worker %s is ready: %s.", worker.desk.owner, ", ".join(serving))
        while not (fault := worker.link.follower.fault):
            await asyncio.sleep(BEAT)
        raise fault

    serving, stopping = asyncio.create_task(serve()), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([serving, stopping], return_when=asyncio.FIRST_COMPLETED)
        if serving.done():
            serving.result()
        _logger.info("Shutting down.")
        await worker.drain(hurry)
    finally:
        serving.cancel()
        stopping.cancel()
        await worker.close()
