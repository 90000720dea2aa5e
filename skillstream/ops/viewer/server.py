"""Serves the viewer to its own user's browser, and to no other site in it."""

import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from urllib.parse import parse_qsl

import msgspec

from skillstream.errors import SkillstreamError, UsageError
from skillstream.ops.blocking import Client
from skillstream.ops.viewer.pages import PAGES

_STATIC = re.compile(r"[a-z]+\.(html|css|js)")
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_LOCKED = "default-src 'none'; base-uri 'none'; form-action 'none'"
_POLICY = (
    f"{_LOCKED}; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
"""With trusted types required and none allowed, the browser refuses every way of turning a string into markup."""
_REPORT_POLICY = f"{_LOCKED}; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'; sandbox"
"""The report is one file, so its styles are inline. It may run no script."""


class Viewer(ThreadingHTTPServer):
    """The token is in the path, since a cookie would also go to every other server on this host."""

    def __init__(self, client: Client, port: int = 0) -> None:
        self.client, self.token = client, secrets.token_urlsafe(24)
        client.wait(client.twin.context)
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise UsageError(f"Cannot listen on port {port}: {error.strerror}. Give another with --port.") from None
        self.address = f"http://127.0.0.1:{self.server_port}/{self.token}/"


class _Handler(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        token, slash, name = path.removeprefix("/").partition("/")
        if not (self._is_local() and secrets.compare_digest(token.encode(), self.server.token.encode()) and slash):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the address that `skillstream view` printed.")
            return
        try:
            self._serve(name or "index.html", dict(parse_qsl(query)))
        except SkillstreamError as error:
            status = HTTPStatus.NOT_FOUND if isinstance(error, UsageError) else HTTPStatus.INTERNAL_SERVER_ERROR
            self._refuse(status, str(error))

    def log_message(self, format: str, *args: object) -> None:
        """Each line would hold the token."""

    def _is_local(self) -> bool:
        """A site whose name was pointed at this machine sends its own Host. Any port will do, for SSH tunnels."""
        host = self.headers.get("Host", "")
        is_loopback = re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", host)
        return bool(is_loopback) and self.headers.get("Origin") in (None, f"http://{host}")

    def _serve(self, name: str, query: dict[str, str]) -> None:
        client = self.server.client
        if (static := _STATIC.fullmatch(name)) and (file := files(__package__) / "static" / name).is_file():
            self._send(file.read_bytes(), _TYPES[static[1]])
        elif name not in PAGES:
            raise UsageError("There is no such page.")
        elif isinstance(page := client.wait(lambda: PAGES[name](client.twin, query)), bytes):
            self._send(page, "image/jpeg")
        elif name == "report":
            self._send(str(page).encode(), "text/html", policy=_REPORT_POLICY)
        else:
            self._send(msgspec.json.encode(page), "application/json")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(reason.encode(), "text/plain", status, _REPORT_POLICY)

    def _send(self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK, policy: str = _POLICY) -> None:
        headers = {
            "Content-Type": kind + "; charset=utf-8" * kind.startswith("text"),
            "Content-Length": str(len(body)),
            "Content-Security-Policy": policy,
            "Cross-Origin-Resource-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Cache-Control": "no-store",
        }
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        with suppress(ConnectionError):  # the browser has moved on
            self.end_headers()
            self.wfile.write(body)
