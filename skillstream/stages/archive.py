from collections.abc import Iterator

from skillstream.events.database import Database
from skillstream.events.segments import segment_of, span_of
from skillstream.events.sqlite import SqliteLog
from skillstream.storage.parquet import Files


class Archive:
    """Copies the log into Parquet, each event once.

    It follows the log by position and is handed no events, so no run ever waits for it.
    """

    def __init__(self, database: Database) -> None:
        self._log, self._files = SqliteLog(database), Files(database)

    def catch_up(self, slack: int = 0) -> Iterator[int]:
        """Yields how many events it added to each segment. Up to `slack` of the newest may be left for later."""
        end, segments = self._log.end(), self._files.segments
        for segment in sorted({*range(segment_of(end) + 1), *segments.numbers()}):
            after, full = span_of(segment)
            with segments.locked(segment):
                if not (seal := self._files.seal(segment)):
                    segments.delete(segment)
                done, last = seal.last if seal else after, min(end, full)
                if done >= last or end - done <= slack:
                    continue
                self._files.write(segment, last)
            yield last - done
