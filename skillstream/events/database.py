"""The SQLite file of a home, shared safely between processes."""

import fcntl
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skillstream.errors import StorageError

FORMAT = 1
_LOCK_SECONDS, _LOCK_POLL = 30, 0.001
_TABLES = f"""
CREATE TABLE IF NOT EXISTS events (
    position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, run TEXT NOT NULL, body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS events_by_type ON events (type);
CREATE INDEX IF NOT EXISTS events_by_run ON events (run);
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS snapshots (name TEXT PRIMARY KEY, position INTEGER NOT NULL, state BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
"""


class Database:
    """Opening, writing and closing take a file lock: without one, first opens collide and writers starve."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._errors():
            # Kept open: taking it through the filelock package would be a third of a warm run's processor time.
            self._lock = path.with_suffix(".lock").open("ab")
        with self._errors(), self._locked():
            path.touch(mode=0o600)
            self._connection = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)
            found = self._connection.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise StorageError(f"{path} has format {found}. Upgrade skillstream to open it.")
            self._connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                + ("" if found else f"BEGIN; {_TABLES} COMMIT;")
            )

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._errors():
            return self._connection.execute(sql, parameters).fetchall()

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction. `durable` waits for the disk, which also covers everything written before it."""
        with self._errors(), self._locked():
            if durable:
                self._connection.execute("PRAGMA synchronous = FULL")
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield self._connection
            finally:
                if durable:
                    self._connection.execute("PRAGMA synchronous = NORMAL")

    def purge(self) -> None:
        """Empty the write-ahead log, which still holds what was deleted or rewritten."""
        with self._errors(), self._locked():
            if self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StorageError(f"Another program is reading {self.path}, so erased text is still on disk.")

    def close(self) -> None:
        with self._errors(), self._lock, self._locked():
            self._connection.close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise StorageError(f"Another process has kept {self.path} locked for {_LOCK_SECONDS} s.") from None
                time.sleep(_LOCK_POLL)
        try:
            yield
        finally:
            fcntl.flock(self._lock, fcntl.LOCK_UN)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StorageError(
                f"Cannot use the log at {self.path}: {cause}. Check the disk's free space and the folder's permissions."
            ) from error
