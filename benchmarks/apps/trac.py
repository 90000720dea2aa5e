"""Trac: server-rendered forms with previews that post as one types."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.apps.site import Data, Database, serving, task
from skillstream import Client
from tests.apps.task import Values

_TICKETS = {
    "Login hangs": "ann",
    "Login hangs on Safari": "bo",
    "Export drops the last row": "carla",
    "Cancel button does nothing": "dmitri",
    "Typo in the 2026 report": "emeka",
    "Crash when the disk is full": "frieda",
}
_FIELDS = ("description", "priority", "status", "resolution", "owner")


class Trac:
    def __init__(self, origin: str, folder: Path) -> None:
        self.address = f"{origin}/wiki"
        self._database = Database(folder / "project" / "db" / "trac.db")
        self.baseline = self.data()

    def data(self) -> Data:
        query = self._database.query
        rows = query(f"SELECT id, summary, {', '.join(_FIELDS)} FROM ticket")
        comments = query("SELECT ticket, newvalue FROM ticket_change WHERE field = 'comment' AND newvalue != ''")
        tickets = {
            summary: {name: value or "" for name, value in zip(_FIELDS, fields, strict=True)}
            | {"comments": [text for ticket, text in comments if ticket == number]}
            for number, summary, *fields in rows
        }
        milestones = sorted(name for (name,) in query("SELECT name FROM milestone"))
        return {"tickets": tickets, "count": len(rows), "milestones": milestones}

    def reset(self) -> None:
        self._database.restore()
        # The server keeps lists in memory until their generation changes.
        self._database.query(f"UPDATE cache SET generation = {random.getrandbits(30)}")


@contextmanager
def serve(_: Client) -> Iterator[Trac]:
    usual = {"type": "defect", "priority": "major", "component": "component1", "description": "Seen twice."}
    tickets = [{"summary": summary, "owner": owner, **usual} for summary, owner in _TICKETS.items()]
    with serving("trac", {"tickets": tickets}) as (origin, folder):
        yield Trac(origin, folder)


def _file(lesson: Any, values: Values) -> None:
    lesson.click("New Ticket")
    lesson.type("Summary", values["summary"])
    lesson.type("Description: You may use WikiFormatting here.", values["description"])
    lesson.select("Priority", values["priority"])
    lesson.click("Create ticket")


def _filed(data: Data, values: Values) -> None:
    given = {name: values[name] for name in ("description", "priority")}
    usual = {"status": "new", "resolution": "", "owner": "somebody", "comments": []}
    data["tickets"][values["summary"]] = given | usual
    data["count"] += 1


def _list_tickets(lesson: Any) -> None:
    lesson.click("View Tickets")
    lesson.click("{1} Active Tickets")


def _comment(lesson: Any, values: Values) -> None:
    _list_tickets(lesson)
    lesson.click(values["summary"])
    lesson.type("comment", values["comment"])
    lesson.click("Submit changes")


def _commented(data: Data, values: Values) -> None:
    data["tickets"][values["summary"]]["comments"].append(values["comment"])


def _close(lesson: Any, values: Values) -> None:
    _list_tickets(lesson)
    lesson.click(values["summary"])
    lesson.click("Modify Ticket")
    lesson.check("resolve")
    lesson.select("action_resolve_resolve_resolution", values["resolution"])
    lesson.click("Submit changes")


def _closed(data: Data, values: Values) -> None:
    data["tickets"][values["summary"]].update(status="closed", resolution=values["resolution"])


def _add_milestone(lesson: Any, values: Values) -> None:
    lesson.click("Roadmap")
    lesson.click("Add new milestone")
    lesson.type("Name", values["name"])
    lesson.click("Add milestone")


def _milestone_added(data: Data, values: Values) -> None:
    data["milestones"] = sorted([*data["milestones"], values["name"]])


def _read_owner(lesson: Any, values: Values) -> None:
    _list_tickets(lesson)
    lesson.read("Owner", near=values["summary"])


def _owner(data: Data, values: Values) -> str:
    return data["tickets"][values["summary"]]["owner"]


_SUMMARIES = tuple(reversed(_TICKETS))
_COMMENTS = ("Fixed on staging", "Cannot reproduce", "见附件", "Same as #2, see there", "It's '''bad'''", "Save")
_RESOLUTIONS = ("wontfix", "fixed", "duplicate", "invalid", "worksforme", "fixed")
TASKS = (
    task(
        "file-ticket",
        'File a ticket "{summary}" with description "{description}" and priority "{priority}"',
        _file,
        _filed,
        ("Printer is offline", "Since this morning", "critical"),
        ("Search ignores accents", "Try Müller", "minor"),
        ("Error 500 on <b>save</b>", "The field is required, it says", "blocker"),
        ("导出失败", "每次都这样", "major"),
        ("Delete is too easy", "See #1 and WikiStart", "trivial"),
        ("Slow start", "Takes 30 s", "critical"),
    ),
    task(
        "comment",
        'On the ticket "{summary}" comment "{comment}"',
        _comment,
        _commented,
        *zip(_SUMMARIES, _COMMENTS, strict=True),
        impossible=[("Login", "Which one?")],
    ),
    task(
        "close-ticket",
        'Close the ticket "{summary}" as "{resolution}"',
        _close,
        _closed,
        *zip(_SUMMARIES, _RESOLUTIONS, strict=True),
        impossible=[(_SUMMARIES[0], "fixed")],
    ),
    task(
        "add-milestone",
        'Add a milestone called "{name}"',
        _add_milestone,
        _milestone_added,
        *(("Spring release",), ("2.0",), ("Q3 / Q4",), ("milestone10",), ("Übergabe",), ("Roadmap",)),
        impossible=[("milestone1",)],
    ),
    task(
        "read-owner",
        'Who owns the ticket "{summary}"?',
        _read_owner,
        _owner,
        *zip(_SUMMARIES, strict=True),
        impossible=[("Login hangs on",)],
    ),
)
