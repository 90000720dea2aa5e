"""Keeps a target's cookies and local storage between browsers and between processes."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec

from skillstream.devices.web.cdp import Channel, Json, Refused
from skillstream.devices.web.launch import Browser
from skillstream.devices.web.tabs import blank_tab
from skillstream.errors import DeviceError, StorageError
from skillstream.schemas.target import Target, origin_of

_COOKIE_FIELDS = ("name", "value", "domain", "path", "secure", "httpOnly", "sameSite", "expires", "partitionKey")
_EMPTY_PAGE = {"responseCode": 200, "responseHeaders": [{"name": "Content-Type", "value": "text/html"}], "body": ""}


class Session(msgspec.Struct, frozen=True):
    cookies: list[Json] = []
    storage: dict[str, str] = {}

    def same_values(self, other: "Session") -> bool:
        """Whether the two differ at most in when their cookies expire."""
        mine, theirs = ([each | {"expires": 0} for each in side.cookies] for side in (self, other))
        return mine == theirs and self.storage == other.storage


class SessionFile:
    """The saved session of one origin."""

    def __init__(self, home: Path, origin: str) -> None:
        label = re.sub(r"\W+", "-", origin).strip("-")[:80]
        self.path = home / "sessions" / f"{label}-{hashlib.sha256(origin.encode()).hexdigest()[:8]}.json"

    def read(self) -> Session:
        """An absent or damaged file is a signed-out session."""
        try:
            return msgspec.json.decode(self.path.read_bytes(), type=Session)
        except (OSError, msgspec.DecodeError):
            return Session()

    def write(self, session: Session) -> None:
        temporary = None
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor, temporary = tempfile.mkstemp(dir=self.path.parent, prefix=".")
            with os.fdopen(descriptor, "wb") as file:
                file.write(msgspec.json.encode(session))
            Path(temporary).replace(self.path)
        except OSError as error:
            if temporary:
                Path(temporary).unlink(missing_ok=True)
            raise StorageError(f"The session could not be saved in {self.path.parent}: {error.strerror}.") from error

    def drop(self) -> None:
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"The session {self.path} could not be removed: {error.strerror}.") from error


async def read_cookies(browser: Browser) -> list[Json]:
    """All of them: single sign-on keeps its own on other hosts."""
    found = (await browser.connection.root.call("Storage.getCookies", **browser.context))["cookies"]
    cookies = [{name: cookie[name] for name in _COOKIE_FIELDS if name in cookie} for cookie in found]
    return sorted(cookies, key=lambda cookie: (cookie["domain"], cookie["path"], cookie["name"]))


async def read_storage(channel: Channel, target: Target, timeout: float | None = None) -> dict[str, str] | None:
    """The target's local storage, or None if the tab shows none of its pages or does not answer."""
    try:
        items = await channel.call("DOMStorage.getDOMStorageItems", timeout, storageId=_storage_id(target))
    except DeviceError:
        return None
    return dict(sorted(items["entries"]))


async def read_storage_aside(browser: Browser, target: Target) -> dict[str, str] | None:
    """The same, through a tab opened for the purpose."""
    id, channel = await blank_tab(browser, background=True)
    try:
        await _visit_empty(channel, target)
        return await read_storage(channel, target)
    finally:
        browser.connection.root.post("Target.closeTarget", targetId=id)


async def restore(browser: Browser, channel: Channel, target: Target, session: Session, *, fresh: bool) -> None:
    """Make the browser hold this session and no other. A `fresh` browser has nothing to clear."""
    root = browser.connection.root
    if session.storage or not fresh:
        # This also ends the last page's scripts, which could write their session back.
        await _visit_empty(channel, target)
    if not fresh:
        root.post("Storage.clearCookies", **browser.context)
        channel.post("DOMStorage.clear", storageId=_storage_id(target) | {"isLocalStorage": False})
        for origin in map(origin_of, (target.address, *target.origins)):
            with suppress(Refused):
                kinds = "local_storage,indexeddb,cache_storage,service_workers"
                await channel.call("Storage.clearDataForOrigin", origin=origin, storageTypes=kinds)
        await channel.call("DOMStorage.clear", storageId=_storage_id(target))
    stored = [
        channel.call("DOMStorage.setDOMStorageItem", storageId=_storage_id(target), key=key, value=value)
        for key, value in session.storage.items()
    ]
    # One at a time, so that a cookie which the browser no longer accepts does not take the rest with it.
    stored += [root.call("Storage.setCookies", cookies=[each], **browser.context) for each in session.cookies]
    for reply in stored:
        with suppress(Refused):
            await reply


async def _visit_empty(channel: Channel, target: Target) -> None:
    """Storage is reached only through a page of its origin, so show an empty one without asking the server."""
    channel.handlers["Fetch.requestPaused"] = lambda event: channel.post(
        "Fetch.fulfillRequest", requestId=event["requestId"], **_EMPTY_PAGE
    )
    channel.post("Network.enable")
    channel.post("Network.setBypassServiceWorker", bypass=True)
    await channel.call("Fetch.enable")
    try:
        await channel.call("Page.navigate", url=f"{target.origin}/skillstream-session")
        await channel.call("Runtime.evaluate", expression="0")  # answered once the page is in place
    finally:
        channel.post("Fetch.disable")
        channel.post("Network.setBypassServiceWorker", bypass=False)
        channel.post("Network.disable")


def _storage_id(target: Target) -> Json:
    return {"storageKey": f"{target.origin}/", "isLocalStorage": True}
