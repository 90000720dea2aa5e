"""The embedded host: every stage is a consumer in this process, and sees only what this process emits."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any

from skillstream.events.emitter import Emitter
from skillstream.events.protocols import Emit, Log, Stage, uses_device
from skillstream.events.types import Event

OnFailure = Callable[[Event, Exception, Emit], Awaitable[None]]


class EmbeddedHost:
    """`stored` is told of events once they are in the log, before any stage. `failed` is told when a handler raises."""

    def __init__(self, log: Log, stored: Callable[[Sequence[Event]], None], failed: OnFailure) -> None:
        self._log, self._stored, self._failed = log, stored, failed
        self._stages: dict[str, Stage] = {}
        self._turns: dict[str, asyncio.Lock] = {}
        self._work: dict[str, set[asyncio.Task[None]]] = {}
        """The handlers that are at work or waiting, by the submitted run that they stem from."""

    def start(self, stages: Mapping[str, Stage]) -> None:
        self._stages = dict(stages)
        self._turns = {name: asyncio.Lock() for name, stage in stages.items() if not uses_device(stage)}

    def emitter(self, stage: str, run: str, cause: str = "") -> Emit:
        return Emitter(partial(self._publish, run), stage, run, cause)

    async def settled(self, run: str) -> None:
        while work := self._work.get(run):
            await asyncio.wait(work)

    def is_busy(self, run: str) -> bool:
        return run in self._work

    async def cancel(self, run: str) -> None:
        while work := self._work.get(run):
            for task in work:
                task.cancel()
            await asyncio.wait(work)

    async def _publish(self, root: str, events: Sequence[Event]) -> None:
        stored = await self._log.append(events)
        self._stored(stored)
        for event in stored:
            self.dispatch(root, event)

    def dispatch(self, root: str, event: Event) -> None:
        """Hand a stored event to the stages here that consume it."""
        for name, stage in self._stages.items():
            if isinstance(event, stage.consumes):
                self._spawn(root, self._deliver(root, name, event))

    def _spawn(self, root: str, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._work.setdefault(root, set()).add(task)
        task.add_done_callback(partial(self._forget, root))

    def _forget(self, root: str, task: asyncio.Task[None]) -> None:
        self._work[root].discard(task)
        if not self._work[root]:
            del self._work[root]

    async def _deliver(self, root: str, name: str, event: Event) -> None:
        emit = Emitter(partial(self._publish, root), name, event.run, event.id)
        # The lock is first come, first served, so a stage sees its events in the log's order.
        async with self._turns.get(name) or asyncio.Lock():
            try:
                await self._stages[name].handle(event, emit)
            except Exception as error:
                await self._failed(event, error, emit)
