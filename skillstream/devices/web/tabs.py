"""The tabs that a device owns, and which of them is the current one."""

import asyncio
from contextlib import suppress

from skillstream.devices.web.activity import Activity
from skillstream.devices.web.cdp import Channel, Json, Refused
from skillstream.devices.web.launch import START_TIMEOUT, Browser
from skillstream.devices.web.tab import Tab
from skillstream.errors import DeviceError


async def blank_tab(browser: Browser, **options: bool) -> tuple[str, Channel]:
    """A new tab's id, and a channel to it."""
    root = browser.connection.root
    made = await root.call("Target.createTarget", START_TIMEOUT, url="about:blank", **browser.context, **options)
    attached = await root.call("Target.attachToTarget", targetId=made["targetId"], flatten=True)
    return made["targetId"], browser.connection.channel(attached["sessionId"])


class Tabs:
    """The tab that a run starts in, and those opened from it. Any other is left alone."""

    def __init__(self, browser: Browser, activity: Activity) -> None:
        self.open: list[Tab] = []
        self._browser = browser
        self._root = browser.connection.root
        self._activity = activity
        self._root.handlers |= {"Target.attachedToTarget": self._attached, "Target.detachedFromTarget": self._detached}
        browser.connection.on_lost = activity.touch
        self._holding = False

    @property
    def current(self) -> Tab:
        if not self._browser.connection.alive:
            raise DeviceError("The browser has closed or crashed. The next run starts it again.")
        if not self.open:
            raise DeviceError("The app's tab was closed. The next run opens another.")
        return self.open[-1]

    async def hold_new(self, hold: bool) -> None:
        """Hold each new tab until it is instrumented, so that its first requests are seen."""
        if hold != self._holding:
            await self._root.call(
                "Target.setAutoAttach",
                autoAttach=True,
                waitForDebuggerOnStart=hold,
                flatten=True,
                filter=[{"type": "page"}],
            )
            self._holding = hold

    async def add(self) -> Tab:
        tab = Tab(*await blank_tab(self._browser), self._activity, None)
        self.open.append(tab)
        await tab.ready
        return tab

    async def close(self, tabs: list[Tab]) -> None:
        for tab in tabs:
            self._remove(tab)
        with suppress(Refused):
            await asyncio.gather(*(self._root.call("Target.closeTarget", targetId=tab.id) for tab in tabs))

    def downloading(self, frame_id: str) -> bool:
        """Note that a frame's navigation became a download. False if the frame is not ours."""
        for tab in self.open:
            if frame := tab.frames.get(frame_id):
                frame.abandon(200)
                if tab.opener and not tab.main.documents:
                    self._remove(tab)
                    self._root.post("Target.closeTarget", targetId=tab.id)
                return True
        return False

    def _attached(self, event: Json) -> None:
        info = event["targetInfo"]
        channel = self._browser.connection.channel(event["sessionId"])
        opener = next((tab for tab in self.open if tab.id == info.get("openerId")), None)
        if opener:
            tab = Tab(info["targetId"], channel, self._activity, opener)
            address, write = opener.opening or (info["url"], False)
            opener.opening = None
            if address.startswith(("http", "file:")):
                tab.main.requested(address, write, opener.main.address)
            self.open.append(tab)
            self._activity.touch()
        elif event["waitingForDebugger"] or not self._holding:  # any other is one that blank_tab asked for
            channel.post("Runtime.runIfWaitingForDebugger")
            self._root.post("Target.detachFromTarget", sessionId=channel.session)

    def _detached(self, event: Json) -> None:
        for tab in self.open:
            if tab.channel.session == event["sessionId"]:
                self._remove(tab)
                return

    def _remove(self, tab: Tab) -> None:
        was_current = tab is self.open[-1]
        self.open.remove(tab)
        tab.close()
        if was_current and tab.opener in self.open:
            self.open.sort(key=lambda each: each is tab.opener)
        if was_current and self.open:
            self.open[-1].channel.post("Page.bringToFront")
