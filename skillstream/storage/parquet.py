"""A stretch of the log as Arrow tables, and a segment of it as Parquet files."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from skillstream.events.codec import decode, envelope_of
from skillstream.events.database import Database
from skillstream.events.segments import FORMAT, Seal, Segments, span_of
from skillstream.events.sqlite import SqliteLog
from skillstream.events.types import Event, ModelCalled, SkillDiscarded, TaskMatched, TaskSubmitted
from skillstream.storage.rows import (
    CLOSING,
    TABLES,
    EventRow,
    Placed,
    Rows,
    add_run,
    call_row,
    closed_at,
    match_row,
)

Tables = dict[str, pa.Table]

_TIME = pa.timestamp("us", "UTC")
_LATEST = 253_402_300_799.0
"""The end of the year 9999. Another language's writer may have given milliseconds."""
_TYPES: dict[Any, pa.DataType] = {
    **dict.fromkeys((int, int | None), pa.int64()),
    **dict.fromkeys((float, float | None), pa.float64()),
    **dict.fromkeys((bool, bool | None), pa.bool_()),
    tuple[str, ...]: pa.list_(pa.string()),
    tuple[tuple[str, str, str], ...]: pa.list_(pa.struct(dict.fromkeys(("level", "state", "detail"), pa.string()))),
}
_UNIQUE = frozenset({"position", "time", "id", "data", "seconds"})
"""Columns that a dictionary would only slow down."""


class _Unknown(msgspec.Struct):
    """What is read of a type that a later version added."""

    time: float = 0.0
    cause: str = ""
    stage: str = ""


def table_of(kind: type[msgspec.Struct], rows: Sequence[msgspec.Struct]) -> pa.Table:
    columns = {}
    for field in msgspec.structs.fields(kind):
        values = list(map(attrgetter(field.name), rows))
        try:
            column = pa.array(values, _TYPES.get(field.type, pa.string()))
        except (pa.ArrowInvalid, OverflowError):
            column = pa.array(map(_storable, values), _TYPES.get(field.type, pa.string()))
        if field.name == "time":
            column = pc.max_element_wise(pc.min_element_wise(column, _LATEST), 0.0)
            column = pc.round(pc.multiply(column, 1e6)).cast(pa.int64(), safe=False).cast(_TIME)
        columns[field.name] = column
    return pa.table(columns, metadata={"skillstream.format": str(FORMAT)})


def _storable(value: Any) -> Any:
    """One odd record from another language's writer must not hold up the archive for good."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return None if isinstance(value, int) and value.bit_length() > 63 else value


class Stretches:
    """Each run is in the one stretch in which it was closed, so that no row ever has to change."""

    def __init__(self, database: Database) -> None:
        self._database, self._log = database, SqliteLog(database)

    def read(self, after: int, last: int) -> Tables:
        rows: Rows = {name: [] for name in TABLES}
        stories: defaultdict[str, list[Placed]] = defaultdict(list)
        closing, add_event = {}, rows["events"].append
        sql = "SELECT position, type, body FROM events WHERE position > ? AND position <= ?"
        for position, name, body in self._database.query(sql, [after, last]):
            event: Any = decode(name, body) or _unknown(body)
            run, kind = event.run, type(event)
            add_event(EventRow(position, event.time, run, event.id, name, event.stage, event.cause, body))
            stories[run].append((position, event))
            if kind in CLOSING and run:
                closing[run] = True
            elif kind is TaskMatched:
                rows["matches"].append(match_row(position, event))
            elif kind is ModelCalled:
                rows["llm_calls"].append(call_row(position, event))
        # The one part of a result that follows the closing, so it may be just past this stretch.
        discards = {each[1].run: [each] for each in self._log.read(types=(SkillDiscarded,), after=after)}
        for run in closing:
            story = stories[run] if type(stories[run][0][1]) is TaskSubmitted else self._story(run, last)
            if (closed := closed_at(story)) and closed > after:
                add_run(rows, [each for each in story if each[0] <= closed] + discards.get(run, []))
        return _tables(rows)

    def unclosed(self, runs: Iterable[str], last: int) -> Tables:
        """Those of these runs that were still open at a position, as far as they had got."""
        rows: Rows = {name: [] for name in TABLES}
        for run in filter(None, runs):
            if closed_at(story := self._story(run, last)) is None:
                add_run(rows, story)
        return _tables(rows)

    def _story(self, run: str, last: int) -> list[Placed]:
        return [each for each in self._log.read(run=run) if each[0] <= last]


class Files:
    """A segment's files are a function of its stretch of the log. Hold its lock to write or load them."""

    def __init__(self, database: Database) -> None:
        self._database, self.segments = database, Segments(database.path)

    def seal(self, segment: int) -> Seal | None:
        seal = self.segments.seal(segment)
        return seal if seal and seal.id == self._id(seal.last) else None

    def write(self, segment: int, last: int) -> None:
        """Each file replaces the shorter one of its name, so no reader ever finds an event twice."""
        segments, sizes = self.segments, {}
        tables = Stretches(self._database).read(span_of(segment)[0], last)
        segments.own(segment, "seal").unlink(missing_ok=True)
        stale, draft = set(segments.files(segment)), segments.own(segment, "draft")
        for name, table in tables.items():
            months = pc.floor_temporal(table["time"].cast(pa.timestamp("us")), unit="month")
            for month in (found := months.unique()):
                path = segments.path(segment, name, f"{month.as_py():%Y-%m}")
                with draft.open("wb") as file:
                    _write(table if len(found) == 1 else table.filter(pc.equal(months, month)), file)
                path.parent.mkdir(parents=True, exist_ok=True)
                stale.discard(draft.replace(path))
                sizes[str(path.relative_to(segments.folder))] = path.stat().st_size
        for path in stale:
            path.unlink()
        segments.own(segment, "seal").write_bytes(msgspec.json.encode(Seal(FORMAT, last, self._id(last), sizes)))

    def _id(self, position: int) -> str:
        rows = self._database.query("SELECT id FROM events WHERE position = ?", [position])
        return str(rows[0][0]) if rows else ""


def _write(table: pa.Table, file: Any) -> None:
    repeating = [name for name in table.column_names if name not in _UNIQUE]
    ranged = ["position", "time", "kind"]
    pq.write_table(table, file, compression="zstd", use_dictionary=repeating, write_statistics=ranged)
    file.flush()
    os.fsync(file.fileno())


def _tables(rows: Rows) -> Tables:
    return {name: table_of(kind, rows[name]) for name, kind in TABLES.items()}


def _unknown(body: bytes) -> Event:
    envelope, known = envelope_of(body), _Unknown()
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        known = msgspec.json.decode(body, type=_Unknown)
    return Event(id=envelope.id, run=envelope.run, **msgspec.structs.asdict(known))
