"""What the apps' harnesses share: a server that cannot outlive its owner, and judging by the whole of its data."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from string import Formatter
from typing import Any

from benchmarks.apps.installing import python_with
from tests.apps.task import AppTask, Site, Values

Data = dict[str, Any]


@contextmanager
def serving(app: str, seed: object = None) -> Iterator[tuple[str, Path]]:
    """Run servers/serve_APP.py in a new folder, and yield its origin and that folder.

    The script prints its loopback port, and serves until its standard input closes.
    """
    script = Path(__file__).with_name("servers") / f"serve_{app}.py"
    with tempfile.TemporaryDirectory(prefix=f"{app}-", ignore_cleanup_errors=True) as folder:
        command = [python_with(app), "-Es", str(script), folder, json.dumps(seed)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            port = server.stdout.readline() if server.stdout else ""
            if not port:
                raise RuntimeError(f"{app} did not start. Its error is above.")
            yield f"http://127.0.0.1:{int(port)}", Path(folder)


class Database:
    """An app's SQLite file, which can be put back as it was first seen."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._pristine = shutil.copy(path, path.with_name("pristine.db"))

    def query(self, sql: str) -> list[Any]:
        with closing(sqlite3.connect(self._path)) as connection, connection:
            return connection.execute(sql).fetchall()

    def restore(self, keeping: str = "") -> None:
        with closing(sqlite3.connect(self._path)) as live, closing(sqlite3.connect(self._pristine)) as pristine:
            if keeping:
                with pristine:
                    pristine.execute("ATTACH ? AS live", (str(self._path),))
                    pristine.execute(f"REPLACE INTO main.{keeping} SELECT * FROM live.{keeping}")
            pristine.backup(live)


def task(
    name: str,
    template: str,
    steps: Callable[[Any, Values], None],
    change: Callable[[Data, Values], object],
    *rows: tuple[str, ...],
    impossible: Sequence[tuple[str, ...]] = (),
) -> AppTask[Any]:
    """Each row has a value for each slot, in the template's order. The first row is taught, and the others replayed.

    The task is done if the data is what `change` makes of the baseline, and the answer is what `change` returns.
    """

    def is_done(site: Site, values: Values, answer: object) -> bool:
        expected = deepcopy(site.baseline)
        return change(expected, values) == answer and site.data() == expected

    slots = [slot for _, slot, _, _ in Formatter().parse(template) if slot]
    possible, refused = (tuple(dict(zip(slots, row, strict=True)) for row in each) for each in (rows, impossible))
    return AppTask(name, template, possible[0], possible[1:], steps, is_done, refused)
