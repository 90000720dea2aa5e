"""The one place where a process is wired together: log, projections, devices and stages."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from skillstream.devices.protocol import Device
from skillstream.devices.web.device import WebDevice
from skillstream.errors import Code, RunClosed, SkillstreamError, StorageError, UsageError
from skillstream.events.database import Database
from skillstream.events.embedded import EmbeddedHost
from skillstream.events.protocols import Emit, Stage
from skillstream.events.sqlite import SqliteLog
from skillstream.events.types import Event, StageFailed
from skillstream.llm.claude import Claude
from skillstream.ops.config import Config, make_home
from skillstream.runs.closing import close_run, forced_result
from skillstream.runs.context import Context
from skillstream.runs.desk import Desk
from skillstream.runs.owners import Owners
from skillstream.schemas.outcome import Result
from skillstream.schemas.target import Target
from skillstream.storage.blobs import SqliteBlobs
from skillstream.storage.history import read_run
from skillstream.storage.ledger import Ledger
from skillstream.storage.library import Library

STAGES = {
    name: f"skillstream.stages.{name}:{name.title()}"
    for name in ("match", "replay", "explore", "compile", "gate", "recompile")
}

_logger = logging.getLogger("skillstream")


class Engine:
    def __init__(self, home: Path, config: Config, on_event: Callable[[Event], None] | None) -> None:
        if unknown := config.settings.stages.keys() - STAGES.keys():
            raise UsageError(f'There is no stage "{min(unknown)}" to replace. There are: {", ".join(STAGES)}.')
        classes = {name: config.load(path) for name, path in (STAGES | config.settings.stages).items()}
        self.home, self._on_event = home, on_event or (lambda event: None)
        make_home(home)
        self._database = Database(home / "log.db")
        self._owners = Owners(home)
        self.log = SqliteLog(self._database)
        self.library, self.ledger = Library(self.log, self._database), Ledger(self.log, self._database)
        blobs = SqliteBlobs(self._database)
        self.desk = Desk(self._owners.own, home, self.ledger, blobs, self._device)
        self.context = Context(config.settings, self.library, self.log, blobs, self.desk, Claude(config.settings.model))
        self.host = EmbeddedHost(self.log, self._stored, self._failed)
        stages: dict[str, Stage] = {name: kind(self.context) for name, kind in classes.items()}
        self.host.start(stages)
        self.active: set[str] = set()
        """The runs that this process's client is waiting for."""
        self._unlogged: dict[str, Result] = {}

    async def refresh(self) -> None:
        """Take in what other processes have logged, and close the runs that nobody is left to finish."""
        self.library.catch_up()
        self.ledger.catch_up()
        for run, known in self.ledger.open_runs().items():
            left = known.owner == self.desk.owner and (known.parent or run) not in self.active
            if left or self._owners.is_dead(known.owner):
                self.ledger.catch_up()  # the owner may have got further before it ended
                emit = self.host.emitter("recovery", run)
                await close_run(self.ledger, emit, run, "interrupted", "Its process ended before the run did.")

    async def abandon(self, run: str, code: Code, reason: str) -> None:
        """End whatever is left of a run and of its trial, and free their device."""
        trials = [each for each, known in self.ledger.open_runs().items() if known.parent == run]
        for each in (run, *trials):
            session, emit = self.desk.sessions.get(each), self.host.emitter("recovery", each)
            try:
                if session and self.ledger.is_running(each):
                    session.emit = emit
                    await session.stop(code, reason)
                await close_run(self.ledger, emit, each, code, reason)
            except StorageError as error:
                if self.ledger.is_running(each) and each == run:
                    self._unlogged[run] = forced_result(self.ledger, run, error.code, str(error))
            finally:
                if session:
                    await session.close()

    def result(self, run: str) -> Result:
        result = self._unlogged.pop(run, None) or read_run(self.log, run).result
        assert result, "every run is finished or abandoned before its result is asked for"
        return result

    async def close(self) -> None:
        try:
            await self.desk.close()
            await self.context.claude.close()
            with suppress(StorageError):  # snapshots only save time
                self.library.save()
                self.ledger.save()
        finally:
            self._owners.close()
            self._database.close()

    def _device(self, target: Target, used: Device | None) -> Device:
        device = used if isinstance(used, WebDevice) else WebDevice(target, self.home)
        device.target = target
        return device

    def _stored(self, events: Sequence[Event]) -> None:
        for projection in (self.library, self.ledger):
            if not events or any(isinstance(event, projection.types) for event in events):
                projection.catch_up()
        for event in events:
            try:
                self._on_event(event)
            except Exception:
                _logger.exception("on_event raised")

    async def _failed(self, event: Event, error: Exception, emit: Emit) -> None:
        code: Code = error.code if isinstance(error, SkillstreamError) else "internal_error"
        reason = self.desk.conceal(str(error) if isinstance(error, SkillstreamError) else f"A stage raised {error!r}.")
        if not isinstance(error, RunClosed):
            _logger.debug("A stage raised", exc_info=error)
            with suppress(StorageError):
                await emit(StageFailed(reason))
        await self.abandon(event.run, code, reason)
