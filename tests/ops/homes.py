"""What is in a home folder."""

import sqlite3
import subprocess
import zlib
from contextlib import closing


def stored_bytes(home):
    """Every file, and every blob unpacked."""
    with closing(sqlite3.connect(home / "log.db")) as database:
        blobs = [zlib.decompress(data) for (data,) in database.execute("SELECT data FROM blobs")]
    return b"".join([*blobs, *(_read(path) for path in home.rglob("*") if path.is_file())])


def _read(path):
    # In another process: closing a file here would drop the locks that this process's SQLite holds on it.
    return subprocess.check_output(["cat", path])
