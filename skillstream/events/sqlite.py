"""The embedded log."""

from collections.abc import Callable, Collection, Iterator, Sequence

from skillstream.events.codec import decode, encode
from skillstream.events.database import Database
from skillstream.events.segments import Segments
from skillstream.events.types import ActionStarted, Event

INSERT = "INSERT OR IGNORE INTO events (id, type, run, body) VALUES (?, ?, ?, ?)"
_PAGE = 2_000


class SqliteLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def append(self, events: Sequence[Event]) -> list[Event]:
        durable = any(event.durable or (isinstance(event, ActionStarted) and event.commit) for event in events)
        rows = [(event.id, type(event).__name__, event.run, encode(event)) for event in events]
        with self._database.writing(durable=durable) as connection:
            return [event for event, row in zip(events, rows, strict=True) if connection.execute(INSERT, row).rowcount]

    def read(
        self, *, types: Collection[type[Event]] = (), run: str = "", after: int = 0, last: int = 0
    ) -> Iterator[tuple[int, Event]]:
        names = [kind.__name__ for kind in types]
        # The plus keeps SQLite from the index by type where the one by run is far narrower.
        where = "position > ?" + (" AND run = ?" if run else "")
        where += f" AND {'+' if run else ''}type IN ({','.join('?' * len(names))})" if names else ""
        order, limit = ("DESC", last) if last else ("", _PAGE)
        sql = f"SELECT position, type, body FROM events WHERE {where} ORDER BY position {order} LIMIT {limit}"
        while True:
            rows = self._database.query(sql, [after, *([run] if run else []), *names])
            for after, kind, body in sorted(rows):
                if event := decode(kind, body):
                    yield after, event
            if last or len(rows) < _PAGE:
                return

    def end(self) -> int:
        """The position of the newest event."""
        return int(self._database.query("SELECT max(position) FROM events")[0][0] or 0)

    async def erase(self, run: str, change: Callable[[Event], Event], blobs: Collection[str]) -> None:
        rows = [(encode(change(event)), position) for position, event in self.read(run=run)]
        with Segments(self._database.path).dropping() as drop, self._database.writing(durable=True) as connection:
            for _, position in rows:
                drop(position)
            connection.executemany("UPDATE events SET body = ? WHERE position = ?", rows)
            connection.executemany("DELETE FROM blobs WHERE digest = ?", [(digest,) for digest in blobs])
            connection.execute("DELETE FROM snapshots")
        self._database.purge()
