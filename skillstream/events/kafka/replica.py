"""A process's own copy of the Kafka log. It is an embedded log, so the same projections fold both."""

from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path

from aiokafka import ConsumerRecord, TopicPartition
from filelock import FileLock, Timeout

from skillstream.errors import StorageError
from skillstream.events.codec import decode, envelope_of
from skillstream.events.database import Database
from skillstream.events.kafka.cluster import headers_of
from skillstream.events.segments import Segments
from skillstream.events.sqlite import INSERT, SqliteLog
from skillstream.events.types import Event

ERASES = "erases"
"""A header: the record replaces its event's content, and the blobs that it lists are gone."""
_TABLES = (
    "CREATE TABLE IF NOT EXISTS offsets (topic TEXT, part INTEGER, next INTEGER, PRIMARY KEY (topic, part))",
    "CREATE TABLE IF NOT EXISTS copies (run TEXT, topic TEXT, part INTEGER, key TEXT, PRIMARY KEY (run, key))",
)


class Replica:
    """No two processes share one, so that a frozen process holds up no other. A later process takes it over."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for number in count():
                self._lock = FileLock(folder / f"{number}.owner", thread_local=False)
                try:
                    self._lock.acquire(blocking=False)
                    break
                except Timeout:
                    continue
        except OSError as error:
            raise StorageError(f"Cannot write in {folder}: {error.strerror}.") from error
        self.database = Database(folder / f"{number}.db")
        self.log, self._segments = SqliteLog(self.database), Segments(self.database.path)
        with self.database.writing() as connection:
            for table in _TABLES:
                connection.execute(table)

    def offset(self, partition: TopicPartition) -> int:
        rows = self.database.query("SELECT next FROM offsets WHERE topic = ? AND part = ?", partition)
        return int(rows[0][0]) if rows else 0

    def store(self, records: Iterable[ConsumerRecord], reached: Mapping[TopicPartition, int]) -> list[Event]:
        """Take records in, and give the events that are new. One that cannot be read is for the stages to report."""
        new, erased = [], False
        with self._segments.dropping() as drop, self.database.writing() as connection:
            for record in records:
                try:
                    envelope = envelope_of(record.value or b"")
                    event = decode(envelope.type, record.value)
                except StorageError:
                    continue
                # An event of an unknown type is kept, for the version that will know it.
                first = connection.execute(INSERT, (envelope.id, envelope.type, envelope.run, record.value)).rowcount
                blobs = headers_of(record).get(ERASES)
                if first and event:
                    new.append(event)
                if blobs is not None:
                    drop(connection.execute("SELECT position FROM events WHERE id = ?", [envelope.id]).fetchone()[0])
                    connection.execute("UPDATE events SET body = ? WHERE id = ?", (record.value, envelope.id))
                    connection.executemany("DELETE FROM blobs WHERE digest = ?", [(each,) for each in blobs.split()])
                    connection.execute("DELETE FROM snapshots")
                    erased = True
                elif not first:
                    copy = (envelope.run, record.topic, record.partition, (record.key or b"").decode(errors="replace"))
                    connection.execute("INSERT OR IGNORE INTO copies VALUES (?, ?, ?, ?)", copy)
            rows = [(*partition, offset) for partition, offset in reached.items()]
            connection.executemany("INSERT OR REPLACE INTO offsets VALUES (?, ?, ?)", rows)
        if erased:
            self.database.purge()
        return new

    def event(self, id: str) -> Event | None:
        """The first copy."""
        rows = self.database.query("SELECT type, body FROM events WHERE id = ?", [id])
        return decode(*rows[0]) if rows else None

    def copies(self, run: str) -> list[tuple[TopicPartition, str]]:
        """Where the copies that lost are, and their keys."""
        rows = self.database.query("SELECT topic, part, key FROM copies WHERE run = ?", [run])
        return [(TopicPartition(topic, part), key) for topic, part, key in rows]

    def remove_idle_siblings(self) -> None:
        """Delete the replicas that no process is keeping up: they would hold erased text until one took them over."""
        folder = self.database.path.parent
        for owner in folder.glob("*.owner"):
            try:
                with FileLock(owner, thread_local=False).acquire(blocking=False):
                    for suffix in (".db", ".db-wal", ".db-shm"):
                        owner.with_suffix(suffix).unlink(missing_ok=True)
                    Segments(owner.with_suffix(".db")).clear()
            except Timeout:
                continue
            except OSError as error:
                raise StorageError(f"Cannot delete the idle replicas in {folder}: {error.strerror}.") from error

    def close(self) -> None:
        self.database.close()
        self._lock.release()
