"""A loopback server whose pages each test writes for itself."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Visit:
    method: str
    path: str
    body: str
    cookies: str


@dataclass
class Reply:
    body: str = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    gate: threading.Event | None = None
    """The reply is held back until this is set."""


def redirect(to: str, **headers: str) -> Reply:
    return Reply(status=302, headers={"Location": to} | {k.replace("_", "-"): v for k, v in headers.items()})


class Site(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages: dict[str, str | Reply | Callable[[Visit], str | Reply | None]] = {}
        """A page that gives None drops the connection."""
        self.visits: list[Visit] = []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.other = f"http://localhost:{self.server_port}"
        """The same pages as another site, which the browser puts in another process."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def posts(self) -> list[str]:
        return [visit.body for visit in self.visits if visit.method == "POST"]


class _Handler(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        visit = Visit(self.command, self.path, body, self.headers.get("Cookie", ""))
        self.server.visits.append(visit)
        page = self.server.pages.get(self.path.partition("?")[0], Reply("Not found", 404))
        reply = page(visit) if callable(page) else page
        if reply is None:
            return
        if isinstance(reply, str):
            reply = Reply(f"<!doctype html>{reply}")
        if reply.gate:
            reply.gate.wait(30)
        content = reply.body.encode()
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": str(len(content))} | reply.headers
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def do_POST(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        pass
