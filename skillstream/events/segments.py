"""The archive's files, by the stretch of the log that each is made from. Erasing needs no Parquet library."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from skillstream.errors import StorageError

FORMAT = 1
SIZE = 50_000
"""Events in a segment: enough for large files, and few enough to hold in memory and to write again at once."""
_LOCK_SECONDS = 60


class Seal(msgspec.Struct, frozen=True):
    """Written after a segment's files. Without it they count for nothing."""

    format: int
    last: int
    id: str
    """Of the event at `last`, so that the files are not taken for those of another log."""
    sizes: dict[str, int]


def segment_of(position: int) -> int:
    return (position - 1) // SIZE


def span_of(segment: int) -> tuple[int, int]:
    """The position before its first, and its last."""
    return segment * SIZE, (segment + 1) * SIZE


class Segments:
    def __init__(self, log: Path) -> None:
        self.folder = log.with_name("archive") if log.stem == "log" else log.with_suffix(".archive")

    def path(self, segment: int, table: str, month: str) -> Path:
        return self.folder / table / f"month={month}" / f"{segment:06}.parquet"

    def own(self, segment: int, kind: str) -> Path:
        """Its lock, seal or draft. Parquet readers pass over a folder whose name starts with an underscore."""
        return self.folder / "_segments" / f"{segment:06}.{kind}"

    def seal(self, segment: int) -> Seal | None:
        """None unless it is of this format and all its files are there."""
        try:
            seal = msgspec.json.decode(self.own(segment, "seal").read_bytes(), type=Seal)
            whole = all((self.folder / name).stat().st_size == size for name, size in seal.sizes.items())
        except (OSError, msgspec.DecodeError):
            return None
        return seal if whole and seal.format == FORMAT else None

    def files(self, segment: int) -> list[Path]:
        return list(self.folder.glob(f"*/*/{segment:06}.parquet"))

    @contextmanager
    def locked(self, segment: int) -> Iterator[None]:
        lock = self.own(segment, "lock")
        try:
            self.folder.mkdir(mode=0o700, exist_ok=True)
            lock.parent.mkdir(exist_ok=True)
            with FileLock(lock, thread_local=False).acquire(timeout=_LOCK_SECONDS):
                yield
        except Timeout as error:
            raise StorageError(f"Another process has kept {lock} locked for {_LOCK_SECONDS} s.") from error
        except OSError as error:
            raise StorageError(
                f"Cannot use the archive at {self.folder}: {error.strerror or error}. "
                "Check the disk's free space and the folder's permissions."
            ) from error

    @contextmanager
    def dropping(self) -> Iterator[Callable[[int], None]]:
        """Gives a function that deletes what was made from a position. Nobody makes it again until the block ends."""
        dropped = set()
        with ExitStack() as locks:

            def drop(position: int) -> None:
                if (segment := segment_of(position)) not in dropped:
                    dropped.add(segment)
                    locks.enter_context(self.locked(segment))
                    self.delete(segment)

            yield drop

    def delete(self, segment: int) -> None:
        for path in (self.own(segment, "seal"), self.own(segment, "draft"), *self.files(segment)):
            path.unlink(missing_ok=True)

    def clear(self) -> None:
        for segment in self.numbers():
            with self.locked(segment):
                self.delete(segment)

    def numbers(self) -> list[int]:
        """Those that have any file."""
        paths = (*self.folder.glob("_segments/[0-9]*.*"), *self.folder.glob("*/*/[0-9]*.parquet"))
        return sorted({int(path.stem) for path in paths if path.stem.isdecimal()})
