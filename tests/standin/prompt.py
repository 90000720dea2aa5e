"""Reads a request as a model would: from its text alone."""

import json
import re
from dataclasses import dataclass

_STRING = r'"(?:[^"\\]|\\.)*"'
_LINE = re.compile(rf"( *)\[(\d+)\] (\w+)(?: ({_STRING}))?(.*)")


@dataclass(frozen=True)
class Line:
    depth: int
    number: int
    role: str
    label: str
    rest: str


@dataclass(frozen=True)
class Prompt:
    body: dict

    def _blocks(self, role):
        for message in self.body["messages"]:
            content = message["content"]
            if message["role"] == role:
                yield from [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def results(self):
        return [block for block in self._blocks("user") if block["type"] == "tool_result"]

    @property
    def calls(self):
        """Each tool call so far, with whether it was carried out."""
        failed = {result["tool_use_id"] for result in self.results if result.get("is_error")}
        return [(use, use["id"] not in failed) for use in self._blocks("assistant") if use["type"] == "tool_use"]

    @property
    def texts(self):
        blocks = [part for block in self._blocks("user") for part in _parts(block)]
        return [block["text"] for block in blocks if block["type"] == "text"]

    @property
    def task(self):
        return re.search(r"<task>(.*?)</task>", self.texts[0], re.DOTALL)[1]

    @property
    def is_evaluation(self):
        return "done" in self._asked_for

    @property
    def is_help(self):
        return "element" in self._asked_for

    @property
    def _asked_for(self):
        return self.body["output_config"]["format"]["schema"]["properties"] if "output_config" in self.body else {}

    def fit(self, template):
        """The values with which the template gives the task, or None."""
        found = re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(template)), self.task)
        return found and found.groupdict()

    @property
    def is_choice(self):
        return "spans" in self._asked_for

    @property
    def screen(self):
        return re.findall(r"<screen .*?</screen>", "\n".join(self.texts), re.DOTALL)[-1]

    @property
    def lines(self):
        found = filter(None, map(_LINE.fullmatch, self.screen.split("\n")))
        return [Line(len(m[1]), int(m[2]), m[3], json.loads(m[4] or '""'), m[5]) for m in found]

    def find(self, label, role=None, near=None):
        """The number of the first element with this label, or None."""
        lines = self.lines
        for at, line in enumerate(lines):
            fits = line.role == role if role else line.role not in ("text", "heading", "table", "columnheader", "group")
            if fits and line.label.rstrip(":").casefold() == label.casefold() and _is_near(lines, at, near):
                return line.number
        return None


def _parts(block):
    content = block.get("content", [block])
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _is_near(lines, at, near):
    if near is None:
        return True
    row = next((up for up in reversed(range(at)) if lines[up].role == "row"), 0)
    end = next((down for down in range(at, len(lines)) if lines[down].depth <= lines[row].depth), len(lines))
    return near in [line.label for line in lines[row:end]]
