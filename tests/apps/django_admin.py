"""Stock Django admin in a subprocess, with direct access to its database."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

SUPERUSERS = {"root": "Tr0ub4dor-horse", "deputy": "c0rrect-Staple"}
"""Each one's password."""

PEOPLE = {
    "alee": {"first_name": "Ann", "last_name": "Lee", "email": "ann@example.com"},
    "bchen": {"first_name": "Bo", "last_name": "Chen", "email": "bo@example.com"},
    "bcheng": {"first_name": "Bo", "last_name": "Cheng", "email": "cheng@example.org"},
    "cdiaz": {"first_name": "Carla", "last_name": "Diaz", "email": "carla@example.net"},
}

_RESET_TABLES = ("django_admin_log", "auth_user_groups", "auth_group_permissions", "auth_group", "auth_user")


class DjangoAdmin:
    """A running admin site. What it reports comes from the database, never from a page."""

    def __init__(self, port: int, database: Path) -> None:
        self.address = f"http://127.0.0.1:{port}/admin/"
        self._database = database
        self._pristine = shutil.copy(database, database.with_name("pristine.db"))
        self.first_users, self.baseline = self.users(), self.data()

    def query(self, sql: str, *parameters: object) -> list[tuple]:
        with closing(sqlite3.connect(self._database)) as connection, connection:
            return connection.execute(sql, parameters).fetchall()

    def reset(self) -> None:
        """Put the data back as it began. Sessions stay, so whoever is signed in still is."""
        with closing(sqlite3.connect(self._database)) as connection, connection:
            connection.execute("ATTACH ? AS pristine", (str(self._pristine),))
            for table in _RESET_TABLES:
                connection.execute(f"DELETE FROM main.{table}")
                connection.execute(f"INSERT INTO main.{table} SELECT * FROM pristine.{table}")

    def data(self) -> dict:
        grants = """SELECT auth_group.name, auth_permission.name FROM auth_group_permissions
            JOIN auth_group ON auth_group.id = group_id JOIN auth_permission ON auth_permission.id = permission_id"""
        return {"users": self.users(), "groups": self.groups(), "grants": self.query(grants)}

    def groups(self) -> list[str]:
        return [name for (name,) in self.query("SELECT name FROM auth_group ORDER BY id")]

    def users(self) -> dict[str, dict[str, object]]:
        fields = ("first_name", "last_name", "email", "is_active", "is_staff", "is_superuser")
        rows = self.query(f"SELECT username, {', '.join(fields)} FROM auth_user")
        return {username: dict(zip(fields, values, strict=True)) for username, *values in rows}

    def signed_in(self) -> list[str]:
        """Who has signed in since the last reset."""
        return [name for (name,) in self.query("SELECT username FROM auth_user WHERE last_login IS NOT NULL")]

    def saves(self) -> list[str]:
        """The name of the object that each form saved since the last reset, from the admin's own history."""
        return [name for (name,) in self.query("SELECT object_repr FROM django_admin_log ORDER BY id")]

    def has_password(self, username: str, password: str) -> bool:
        [(stored,)] = self.query("SELECT password FROM auth_user WHERE username = ?", username)
        _, salt, digest = stored.split("$")
        return hashlib.md5((salt + password).encode()).hexdigest() == digest


@contextmanager
def serve_admin(python: str = sys.executable, groups: Sequence[str] = ()) -> Iterator[DjangoAdmin]:
    """Serve a new site on a free loopback port, with the Django that `python` has."""
    users = [
        *(
            {"username": name, "password": word, "is_staff": True, "is_superuser": True}
            for name, word in SUPERUSERS.items()
        ),
        *({"username": name, **fields} for name, fields in PEOPLE.items()),
    ]
    with tempfile.TemporaryDirectory(prefix="django-admin-") as folder:
        database = Path(folder, "site.db")
        command = [python, "-I", Path(__file__).with_name("django_project.py"), database, json.dumps(users), *groups]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            port = server.stdout.readline()
            if not port:
                raise RuntimeError(f"Django did not start under {python}. Its error is above.")
            yield DjangoAdmin(int(port), database)
