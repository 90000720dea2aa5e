import shutil
import signal
import subprocess
import sys

import duckdb
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from benchmarks.analytics_log import fill
from skillstream import Client
from skillstream.events import segments
from skillstream.events import types as events
from skillstream.events.sqlite import INSERT
from skillstream.ops import analytics
from skillstream.schemas.task import Task
from tests.kafka.pad import Notes, note
from tests.kafka.test_contract import emit, inside
from tests.storage.counting import assert_views_agree

pytestmark = pytest.mark.no_rerun

SEGMENT = 700
_KILLED = f"""
import os, pathlib, signal, sys
from skillstream import Client
from skillstream.events import segments
segments.SIZE, left = {SEGMENT}, int(sys.argv[3])
original = getattr(pathlib.Path, sys.argv[2])
def dying(path, *arguments):
    global left
    if (left := left - 1) == 0:
        os.truncate(path, 100) if path.exists() else path.write_text("{{")
        os.kill(os.getpid(), signal.SIGKILL)
    return original(path, *arguments)
setattr(pathlib.Path, sys.argv[2], dying)
Client(sys.argv[1]).archive()
"""


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    fill(home := tmp_path_factory.mktemp("seeded") / "home", 2_000)
    return home


@pytest.fixture
def home(seeded, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "SIZE", SEGMENT)
    return shutil.copytree(seeded, tmp_path / "it's a [home]")


def archived_ids(home):
    """With none of our code."""
    return pq.read_table(home / "archive" / "events").sort_by("position")["id"].to_pylist()


def test_the_views_agree_with_a_plain_count_before_and_after_archiving(client, home, tmp_path):
    assert_views_agree(client)
    assert not list(home.rglob("*.parquet"))
    assert client.archive().added == len(client.events())
    assert_views_agree(client)
    assert client.run('Add a note "Tail"', on=Notes(tmp_path).target(app="pad"), dry_run=True).code
    assert_views_agree(client)


def test_the_files_hold_each_event_once_and_stay_few_however_often_it_archives(client, home, tmp_path):
    client.archive()
    for number in range(5):
        client.run(note(number), on=Notes(tmp_path).target(app="pad"))
        assert client.archive().added > 0
        files = len(list(home.glob("archive/events/*/*")))
        assert files <= len(client.events()) // SEGMENT + 1 + len(list(home.glob("archive/events/*")))
    assert client.archive().added == 0
    assert archived_ids(home) == [event.id for event in client.events()]
    with duckdb.connect() as plain:
        runs = plain.read_parquet([str(path).replace("[", "[[]") for path in home.glob("archive/runs/*/*")])
        assert len(runs) == len(client.runs(10_000))


@pytest.mark.parametrize(("step", "time"), [("replace", 1), ("replace", 9), ("write_bytes", 2)])
def test_a_kill_in_the_middle_of_a_write_loses_and_repeats_nothing(home, step, time):
    killed = subprocess.run([sys.executable, "-c", _KILLED, home, step, str(time)])
    assert killed.returncode == -signal.SIGKILL
    with Client(home) as client:
        assert_views_agree(client)
        client.archive()
        assert_views_agree(client)
        assert archived_ids(home) == [event.id for event in client.events()]


def test_files_that_are_lost_cut_short_or_from_another_log_are_made_again(client, home, tmp_path):
    client.archive()
    first, *_, last = sorted(home.glob("archive/runs/*/*"))
    first.unlink()
    last.write_bytes(b"PAR1")
    assert_views_agree(client)
    fill(other := tmp_path / "other", 900, seed=1)
    shutil.copytree(home / "archive", other / "archive")
    with Client(other) as second:
        assert_views_agree(second)
        second.archive()
        assert archived_ids(other) == [event.id for event in second.events()]


def test_a_query_archives_a_long_tail(client, home, monkeypatch):
    monkeypatch.setattr(analytics, "TAIL", 10)
    assert_views_agree(client)
    assert len(archived_ids(home)) == len(client.events())


def test_a_run_that_is_open_when_it_is_archived_has_one_row_then_and_later(client):
    async def submit(engine):
        engine.active.add("open")
        task = Task(instruction="Wait", target="t", app="a", owner=engine.desk.owner, time=0, expires=9e9)
        await engine.host.emitter("test", "open")(events.TaskSubmitted(replace(task, kind="lesson")))

    inside(client, submit)
    client.archive()
    query = "SELECT outcome, code FROM runs WHERE run_id = 'open'"
    assert client.sql(query) == [{"outcome": None, "code": None}]
    emit(client, "filler", *[events.DeadlinePassed()] * SEGMENT)
    client.archive()
    client.cancel("open")
    client.archive()
    assert client.sql(query) == [{"outcome": "failed", "code": "cancelled"}]
    assert_views_agree(client)


def test_an_event_of_a_later_version_or_with_wild_values_is_archived(client):
    async def insert(engine):
        with engine.database.writing() as connection:
            connection.execute(INSERT, ("x", "Later", "r", b'{"type": "Later", "id": "x", "time": 1e300, "new": 7}'))
            connection.execute(INSERT, ("y", "DeadlinePassed", "r", b'{"id": "y", "new": "\xff"}'))

    inside(client, insert)
    emit(client, "r", events.ModelCalled("match", "m", 10**19, 0, 0, 0, 0.0, 0.0, ""))
    client.archive()
    found = client.sql("SELECT data->>'new' AS new, year(time) AS year FROM events WHERE type = 'Later'")
    assert found == [{"new": "7", "year": 9999}]


def test_rebuilding_mends_a_wrong_snapshot(client, home):
    skills = client.library()
    client.close()
    with Client(home) as spoiler:

        async def spoil(engine):
            engine.library._state.entries.clear()
            engine.save(always=True)

        inside(spoiler, spoil)
    with Client(home) as spoilt:
        assert spoilt.library() == []
        assert spoilt.rebuild().added == len(spoilt.events())
        assert spoilt.library() == skills
    with Client(home) as later:
        assert later.library() == skills
