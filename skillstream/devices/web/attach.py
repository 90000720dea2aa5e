"""Connects to a browser that a user already runs."""

import asyncio
import hashlib
import http.client
import json
import tempfile
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock, Timeout
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from skillstream.devices.web.cdp import Connection
from skillstream.devices.web.launch import Browser
from skillstream.devices.web.profile import Profile
from skillstream.errors import DeviceError, UsageError

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


async def attach(endpoint: str, timeout: float) -> Browser:
    async with AsyncExitStack() as stack:
        lock = _lock_for(endpoint)
        try:
            await asyncio.to_thread(lock.acquire, timeout)
            stack.callback(lock.release)
            address = await asyncio.to_thread(_socket_address, endpoint, timeout)
            socket = await connect(address, max_size=None, compression=None, proxy=None, open_timeout=timeout)
        except Timeout:
            raise DeviceError(f"Another process is using the browser at {endpoint}. Wait for it to end.") from None
        except (OSError, ValueError, KeyError, http.client.HTTPException, WebSocketException) as error:
            raise DeviceError(
                f"No browser answers at {endpoint} ({error}). Start one with --remote-debugging-port."
            ) from error
        outgoing: asyncio.Queue[bytes | None] = asyncio.Queue()
        connection = Connection(outgoing.put_nowait, timeout)
        pumps = asyncio.gather(_send(socket, outgoing), _receive(socket, connection))

        async def hang_up() -> None:
            outgoing.put_nowait(None)
            await pumps

        stack.push_async_callback(hang_up)
        profile = Profile()
        stack.callback(profile.remove)
        version = await connection.root.call("Browser.getVersion")
        return Browser(connection, version["product"], {}, profile.path, stack.pop_all().aclose)


def _lock_for(endpoint: str) -> FileLock:
    """The same for every home, and for every spelling of one host and port."""
    try:
        parts = urlsplit(endpoint)
        place = f"{'localhost' if parts.hostname in _LOOPBACK_NAMES else parts.hostname}:{parts.port}"
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "ws", "wss") or not parts.hostname:
        raise UsageError(f"{endpoint!r} is not a browser's endpoint. Write it as in http://127.0.0.1:9222.")
    name = f"skillstream-attach-{hashlib.sha256(place.encode()).hexdigest()[:16]}.lock"
    return FileLock(Path(tempfile.gettempdir()) / name, thread_local=False)


def _socket_address(endpoint: str, timeout: float) -> str:
    parts = urlsplit(endpoint)
    if parts.scheme != "http":
        return endpoint
    with closing(http.client.HTTPConnection(parts.netloc, timeout=timeout)) as server:
        server.request("GET", "/json/version")
        return str(json.load(server.getresponse())["webSocketDebuggerUrl"])


async def _send(socket: ClientConnection, outgoing: asyncio.Queue[bytes | None]) -> None:
    with suppress(WebSocketException):
        while (message := await outgoing.get()) is not None:
            await socket.send(message, text=True)
    await socket.close()


async def _receive(socket: ClientConnection, connection: Connection) -> None:
    try:
        with suppress(WebSocketException):
            async for message in socket:
                connection.receive(message)
    finally:
        connection.lost()
