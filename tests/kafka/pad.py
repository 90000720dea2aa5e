"""A notepad app on a device that needs no browser. The app's own data is a journal that all its devices append to."""

import asyncio
import json
import os
import signal
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from skillstream import Target
from skillstream.schemas.screen import Element, Request, Screen

DRIVER = f"{__name__}:Pad"
STEPS = 3
"""With none of the further fields."""
_FIELDS = ("Author", "Book", "Colour", "Desk", "Editor", "Folder", "Genre", "Hint")


class Pad:
    """`?pause=SECONDS` in the address slows each action. A note "freeze after Save" or "hang after Text" does so."""

    def __init__(self, target, home):
        self.name = f"pad {os.getpid()} {uuid4().hex[:6]}"
        self.target = target

    async def start(self, folder, *, signed_out=False):
        address = urlsplit(self.target.address)
        query = dict(parse_qsl(address.query))
        self._journal, self._pause = address.path, float(query["pause"])
        self._more = dict.fromkeys(_FIELDS[: int(query["fields"])], "")
        self._run, self._page, self._text, self._requests = folder.name, 0, "", ()
        self._record("start")

    async def observe(self):
        home = (Element("heading", 1, name="Notes"), Element("link", 2, name="New note", link="file:///new"))
        form = (
            Element("heading", 1, name="New note"),
            Element("textbox", 2, name="Text", id="text", value=self._text),
            Element("button", 3, name="Save", id="save", clickable=True),
            *(Element("textbox", 4 + n, name=name, value=value) for n, (name, value) in enumerate(self._more.items())),
        )
        saved = (*home, Element("text", 3, name=f"Saved the note {self._text}.", tone="notice"))
        address = "file:///new" if self._page == 1 else self.target.address
        return Screen(address, "Pad", (home, form, saved)[self._page], self._page, requests=self._requests)

    async def wait(self, timeout):
        await asyncio.sleep(timeout)
        return False

    async def act(self, action, element):
        if element.name in self._more:
            self._more[element.name] = action.text
        elif action.verb == "type":
            self._text, self._requests = action.text, ()
        else:
            self._page, self._requests = self._page + 1, (Request(write=element.name == "Save", status=200),)
        self._record(element.name)
        if self._text == f"freeze after {element.name}":
            os.kill(os.getpid(), signal.SIGSTOP)
        if self._text == f"hang after {element.name}":
            await asyncio.Event().wait()
        await asyncio.sleep(self._pause)

    async def finish(self):
        self._record("finish")

    async def close(self):
        pass

    def _record(self, what):
        with Path(self._journal).open("a") as journal:
            journal.write(json.dumps({"device": self.name, "run": self._run, "what": what, "text": self._text}) + "\n")


class Notes:
    """The app, seen from outside."""

    def __init__(self, folder, pause=0, fields=0):
        self.name = f"pad-{uuid4().hex[:6]}"
        self._journal = folder / self.name
        self._journal.touch()
        self.address = f"{self._journal.as_uri()}?pause={pause}&fields={fields}"

    def entry(self, **more):
        """For a configuration's [targets.NAME]."""
        return {"address": self.address, "driver": DRIVER, "app": self.name, **more}

    def target(self, **more):
        return Target(**self.entry(**more))

    def journal(self):
        return [json.loads(line) for line in self._journal.read_text().split("\n")[:-1]]

    def saved(self):
        return [entry["text"] for entry in self.journal() if entry["what"] == "Save"]

    def overlaps(self):
        """What a device did for one run while it was in the middle of another."""
        current, found = {}, []
        for entry in self.journal():
            if current.setdefault(entry["device"], entry["run"]) != entry["run"]:
                found.append(entry)
            if entry["what"] == "finish":
                del current[entry["device"]]
        return found


def note(text):
    return f'Write a note "{text}"'


def teach(client, on, text="First", fields=0):
    with client.teach(note(text), on=on) as lesson:
        lesson.click("New note")
        lesson.type("Text", text)
        for name in _FIELDS[:fields]:
            lesson.type(name, "none")
        lesson.click("Save")
    return lesson
