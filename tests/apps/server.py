"""Serves a function from request to reply on a free loopback port."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    fields: Mapping[str, str]
    """From the query and the form."""
    files: Mapping[str, tuple[str, bytes]]
    """Each upload's file name and content."""
    cookies: Mapping[str, str]
    headers: Mapping[str, str]


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


def redirect(path: str, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply(status=303, headers={"Location": path, **(headers or {})})


class _Handler(BaseHTTPRequestHandler):
    # One request a connection, which is this class's default. When a connection that it has used before drops,
    # Chromium itself sends the request again, and an app could not tell that from a second click.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        reply = self.server.respond(self._request())
        if reply is None:
            return
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode()
        headers = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store", **reply.headers}
        with suppress(ConnectionError):  # the browser has moved on
            self.send_response(reply.status)
            for name, value in {**headers, "Content-Length": str(len(body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def _request(self) -> Request:
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fields, files = dict(parse_qsl(address.query)), {}
        if self.headers.get_content_type() == "multipart/form-data":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts():
                name, content = part.get_param("name", header="Content-Disposition"), part.get_payload(decode=True)
                if part.get_filename() is None:
                    fields[name] = content.decode()
                else:
                    files[name] = (part.get_filename(), content)
        else:
            fields |= parse_qsl(body.decode(), keep_blank_values=True)
        cookies = {name: cookie.value for name, cookie in SimpleCookie(self.headers.get("Cookie", "")).items()}
        return Request(self.command, address.path, fields, files, cookies, self.headers)

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve(respond: Callable[[Request], Reply | None]) -> Iterator[str]:
    """Yield the server's address. Where `respond` returns None, the connection closes with no reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.respond = respond
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
