"""Gives events their id, time, run and cause."""

import time
from collections.abc import Awaitable, Callable, Sequence
from hashlib import blake2b
from itertools import count

import msgspec
from msgspec.structs import replace

from skillstream.events.types import Event


def derive_id(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(), digest_size=12).hexdigest()


class Emitter:
    """The `emit` of one handler call. An event belongs to the cause's run unless it names another."""

    def __init__(self, publish: Callable[[Sequence[Event]], Awaitable[None]], stage: str, run: str, cause: str) -> None:
        self._publish, self._stage, self._run, self._cause = publish, stage, run, cause
        self._sequence = count()

    async def __call__(self, *events: Event) -> None:
        await self._publish([self._stamp(event) for event in events])

    def _stamp(self, event: Event) -> Event:
        # Structs are not checked when they are made, and one stored event that cannot be read would stop every reader.
        event = msgspec.json.decode(msgspec.json.encode(event), type=type(event))
        run = event.run or self._run
        source = (run, event.once) if event.once else (self._cause or run, self._stage, next(self._sequence))
        return replace(event, id=derive_id(*source), time=time.time(), run=run, cause=self._cause, stage=self._stage)
