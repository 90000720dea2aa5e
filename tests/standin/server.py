"""Speaks the Messages API, and refuses what the real one would."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

from tests.standin.prompt import Prompt

KEY = "stand-in-key"
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class Say:
    """A reply with no tool call."""

    text: str
    stop_reason: str = "end_turn"


@dataclass(frozen=True)
class Use:
    name: str
    arguments: dict
    stop_reason: str = "tool_use"


@dataclass(frozen=True)
class Fail:
    status: int
    retry_after: float = 0.01


def choice(verdict="none", skill="", **spans):
    listed = [{"slot": slot, "span": span} for slot, span in spans.items()]
    return Say(json.dumps({"reason": "It reads so.", "verdict": verdict, "skill": skill, "spans": listed}))


@dataclass
class StandIn:
    solvers: list = field(default_factory=list)
    """Each is asked in turn for its reply to a prompt, and gives None for a task that it does not know."""
    choosers: list = field(default_factory=list)
    """Likewise, for the call that matches a request to a skill. If none knows the request, no skill fits."""
    mishaps: dict = field(default_factory=dict)
    """Replies that take the place of the solver's, by the number of the request, from 0."""
    prompts: list[Prompt] = field(default_factory=list)
    address: str = ""
    _cached: list[str] = field(default_factory=list)

    def respond(self, body, key):
        if key != KEY:
            return _error(401, "invalid key")
        if fault := _protocol_fault(body):
            return _error(400, fault)
        prompt = Prompt(body)
        self.prompts.append(prompt)
        asked = [*self.choosers, lambda _: choice()] if prompt.is_choice else self.solvers
        reply = self.mishaps.get(len(self.prompts) - 1) or next(filter(None, (each(prompt) for each in asked)), None)
        if reply is None:
            return _error(400, f"no solver knows the task {prompt.task}")
        if isinstance(reply, Fail):
            return _error(reply.status, "Overloaded", {"retry-after-ms": str(reply.retry_after * 1000)})
        number = len(self.prompts)
        if isinstance(reply, Say):
            block = {"type": "text", "text": reply.text}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.name, "input": reply.arguments}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body["model"]}
        content = [{"type": "thinking", "thinking": "", "signature": f"signed-{number}"}, block]
        return (
            200,
            message | {"content": content, "stop_reason": reply.stop_reason, "usage": self._usage(body, block)},
            {},
        )

    def _usage(self, body, block):
        """As in the real cache, only an unchanged prefix of an earlier request that asked for caching is read."""
        text = json.dumps([body.get("tools"), body["system"], body["messages"]])[:-2]
        size, read = len(text) // _CHARACTERS_A_TOKEN, 0
        if caching := "cache_control" in body:
            read = max((len(old) for old in self._cached if text.startswith(old)), default=0)
            read //= _CHARACTERS_A_TOKEN
            self._cached.append(text)
        return {
            "input_tokens": 0 if caching else size,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": size - read if caching else 0,
            "output_tokens": len(json.dumps(block)) // _CHARACTERS_A_TOKEN,
        }


def _error(status, message, headers=None):
    return status, {"type": "error", "error": {"type": "api_error", "message": message}}, headers or {}


def _protocol_fault(body):
    if body.get("tool_choice", {}).get("type", "auto") != "auto":
        return "forced tool use is not supported"
    for tool in body.get("tools", ()):
        if tool.get("strict") and tool["input_schema"].get("additionalProperties") is not False:
            return "a strict tool must forbid additional properties"
    messages = body["messages"]
    for message, following in pairwise([*messages, {"content": ""}]):
        uses, results = (_of_type(*each) for each in ((message, "tool_use"), (following, "tool_result")))
        if [use["id"] for use in uses] != [result["tool_use_id"] for result in results]:
            return "each tool_use must be answered by a tool_result in the next message"
        if message["role"] == "assistant" and not _of_type(message, "thinking"):
            return "thinking blocks must be passed back"
    return ""


def _of_type(message, kind):
    return [] if isinstance(message["content"], str) else [b for b in message["content"] if b["type"] == kind]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply, headers = self.server.stand_in.respond(
            body, self.headers["Authorization"].removeprefix("Bearer ")
        )
        data = json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def serve_model() -> Iterator[StandIn]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.stand_in = StandIn(address=f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.stand_in
        finally:
            server.shutdown()
