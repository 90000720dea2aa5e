"""Queries and archiving for a client. Both work in a thread, on a connection of their own, so runs go on meanwhile."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import takewhile
from typing import Any, TypeVar

import duckdb
from msgspec import Struct

from skillstream.errors import StorageError
from skillstream.events.database import Database
from skillstream.events.segments import Segments
from skillstream.events.sqlite import SqliteLog
from skillstream.ops.engine import Engine
from skillstream.stages.archive import Archive
from skillstream.storage.reports import SECTIONS
from skillstream.storage.views import Views, open_views, skill_rows

T = TypeVar("T")
Report = dict[str, list[dict[str, Any]]]

TAIL = 10_000
"""Events that a query reads straight from the log, in a tenth of a second. With more, it archives them first."""


class Archived(Struct, frozen=True):
    folder: str
    added: int
    """Events."""


async def archive(engine: Engine, slack: int = 0) -> Archived:
    left = threading.Event()

    def apart() -> int:
        with closing(Database(engine.database.path)) as database:
            return sum(takewhile(lambda _: not left.is_set(), Archive(database).catch_up(slack)))

    try:
        return Archived(str(Segments(engine.database.path).folder), await asyncio.to_thread(apart))
    finally:
        left.set()  # a thread cannot be cancelled, and the process waits for it before it exits


async def with_views(engine: Engine, work: Callable[[Views], T]) -> T:
    with suppress(StorageError):  # with a full disk the log still has every answer
        await archive(engine, TAIL)
    since = SqliteLog(engine.database).end()
    engine.ledger.catch_up()
    engine.library.catch_up()
    skills, open_runs, opened = skill_rows(engine.library), engine.ledger.open_runs(), list[Views]()

    def apart() -> T:
        with (
            closing(Database(engine.database.path)) as database,
            open_views(database, skills, open_runs, since) as views,
        ):
            opened.append(views)
            return work(views)

    try:
        return await asyncio.to_thread(apart)
    except asyncio.CancelledError:
        with suppress(duckdb.ConnectionException):
            for views in opened:
                views.interrupt()
        raise


def read_report(views: Views) -> Report:
    return {name: views.query(section.sql).to_pylist() for name, section in SECTIONS.items()}
