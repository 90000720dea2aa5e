"""A frame's documents, and the navigations between them."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from skillstream.devices.web.activity import Activity, Exchange
from skillstream.devices.web.cdp import Channel, Json, Reply
from skillstream.errors import DeviceError

START_GRACE = 1.0
"""Seconds in which a navigation that a page asked for must start. Nothing tells of one that the browser blocks."""

_NO_CONTENT = 204
_CALL_ENTRY = "function (name, ...values) { return skillstream[name](...values) }"


@dataclass(eq=False)
class World:
    """One JavaScript context of one document."""

    channel: Channel
    id: str
    frame: "Frame"
    pending: dict[int, Exchange] = field(default_factory=dict)
    reading: int = 0
    deferring: int = 0
    """How many short timers that typing started are still to fire."""

    def call(self, entry: str, *values: Any, timeout: float | None = None) -> Reply:
        """Call one of the entries in scripts/act.js. Values travel as data."""
        return self.channel.call(
            "Runtime.callFunctionOn",
            timeout,
            functionDeclaration=_CALL_ENTRY,
            uniqueContextId=self.id,
            arguments=[{"value": value} for value in (entry, *values)],
        )


def result_of(reply: Json) -> Json:
    """The remote object that a script returned."""
    if details := reply.get("exceptionDetails"):
        thrown = details.get("exception", {})
        said = str(thrown.get("description") or thrown.get("value") or details["text"])
        raise DeviceError(f"A script failed in the page: {said.splitlines()[0]}")
    result: Json = reply["result"]
    return result


@dataclass(eq=False)
class Load:
    """A navigation to a new document."""

    address: str
    exchange: Exchange
    started: bool = False


class Frame:
    """Follows the Page domain's events, which tell all that a Screen needs without the costly Network domain."""

    def __init__(self, id: str, channel: Channel, activity: Activity) -> None:
        self.id = id
        self.channel = channel
        self.address = ""
        self.status = 200
        self.failed = False
        self.documents = 0
        self.world: World | None = None
        """The observer's world in the current document."""
        self.load: Load | None = None
        """The navigation that has yet to replace the document."""
        self._arriving: Load | None = None
        self._cancelled: Load | None = None
        self._activity = activity

    def requested(self, address: str, write: bool, page: str) -> None:
        # The page's word of a navigation and the browser's come by different routes, in either order.
        if self.load and self.load.address == address and not (write and self.load.exchange.write):
            self.load.exchange.write |= write
            return
        self.abandon(0)
        self._cancelled = None
        self.load = Load(address, self._activity.sent(write, address, page))
        asyncio.get_running_loop().call_later(START_GRACE, self._expire, self.load)

    def started(self, address: str, page: str) -> None:
        if self.load and not self.load.started:
            self.load.address = address
        # One that was given up may start after all: the user chose to leave, or the page was slow.
        late = self._cancelled
        self.requested(address, bool(late and late.address == address and late.exchange.write), page)
        if self.load:
            self.load.started = True

    def committed(self, address: str, failed: bool) -> None:
        self._answer(self.status, False)
        self._arriving, self.load = self.load, None
        self.address, self.failed, self.status = address, failed, 0 if failed else 200
        self.documents += 1
        self._activity.touch()

    def arrived(self, status: int, redirected: bool) -> None:
        """Take the new document's own account of how it was loaded."""
        # The browser shows its own error page for a 404 or a 500 that has no body.
        self.status = status if status >= 400 or (status and not self.failed) else self.status
        self._answer(self.status, redirected)

    def stopped(self) -> None:
        self._answer(self.status, False)
        if self.load and self.load.started:
            self.abandon(_NO_CONTENT)

    def abandon(self, status: int) -> None:
        """End a navigation that leaves the document in place."""
        load, self.load = self.load, None
        if load and load.started:
            self._activity.answered(load.exchange, status)
        elif load:
            self._activity.withdraw(load.exchange)
            self._activity.touch()

    def cancel(self) -> None:
        """Forget a navigation that was stopped before its request went out."""
        if self.load:
            self._cancelled = self.load
            self.load.started = False
            self.abandon(0)

    def _expire(self, load: Load) -> None:
        if load is self.load and not load.started:
            self.cancel()

    def _answer(self, status: int, redirected: bool) -> None:
        load, self._arriving = self._arriving, None
        if load:
            # A page is not told of redirects between origins, but its address shows them.
            moved = load.address.partition("#")[0] != self.address.partition("#")[0]
            self._activity.answered(load.exchange, status, redirected or moved)
