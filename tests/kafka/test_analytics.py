"""Views, erasure and retention, on both hosts."""

import sqlite3
import subprocess
import zlib
from contextlib import closing
from uuid import uuid4

import msgspec
import pyarrow.parquet as pq
import pytest

from skillstream import Client
from skillstream.errors import StorageError, UsageError
from skillstream.events import types as events
from skillstream.events.codec import decode, encode
from skillstream.storage.erasure import erased
from tests.kafka.pad import note, teach
from tests.kafka.rig import eventually
from tests.kafka.test_contract import connect, emit, inside  # noqa: F401
from tests.storage.counting import assert_views_agree


def holding(home, text):
    """The files in a home that have the text, also once they are unpacked."""
    # In another process: closing a file here would drop the locks that this process's SQLite holds on it.
    found = subprocess.run(["grep", "-rlF", text, home], capture_output=True, text=True).stdout.splitlines()
    found += [path for path in home.rglob("*.parquet") if text in str(pq.ParquetFile(path).read().to_pylist())]
    for path in home.rglob("*.db"):
        with closing(sqlite3.connect(path)) as database:
            blobs = [zlib.decompress(data) for (data,) in database.execute("SELECT data FROM blobs")]
        found += [f"a blob in {path}"] * any(text.encode() in blob for blob in blobs)
    return found


def word():
    return f"Zq{uuid4().hex[:10]}"


def screens(client, run):
    return [event.screen for event in client.events(run) if isinstance(event, events.ScreenObserved)]


def blob(client, digest):
    return inside(client, lambda engine: engine.blobs.get(digest))


def download(client, run, text):
    (folder := client.home / "downloads" / run).mkdir(parents=True)
    (folder / "file.txt").write_text(text)


def test_the_views_show_the_result_that_the_user_got(connect, notes):  # noqa: F811
    client, verdicts = connect(), iter([True, False])
    undone = teach(client, notes.target(reset=lambda task: None, verify=lambda task: next(verdicts))).result
    results = [undone, teach(client, notes.target()).result]
    results += [client.run(note("a"), on=notes.target(verify=lambda task: False)), client.run("?", on=notes.target())]
    assert [each.code for each in results] == ["undone", "done", "verify_failed", "no_model"]
    for _ in ("from the log", "from the archive"):
        for result in results:
            (row,) = client.sql("FROM runs WHERE run_id = ?", [result.run_id])
            told = msgspec.json.decode(encode(result))
            assert {name: row[name] for name in told} == told
        assert_views_agree(client)
        client.archive()


def test_an_erased_run_leaves_no_text_in_any_file_and_the_skills_rebuild(connect, notes):  # noqa: F811
    client, other, (taught, asked, key, kept) = connect(), connect(), (word() for _ in range(4))
    target = notes.target(reset=lambda task: None)
    lesson = teach(client, target, taught).result.run_id
    request, stays = client.run(note(asked), on=target, key=key, tags=[asked]), client.run(note(kept), on=target)
    for each in (client, other):
        each.archive()
        download(each, lesson if each is client else request.run_id, asked)
        assert any(str(path).endswith(".parquet") for path in holding(each.home, asked))
    library, size = client.library(), len(client.events(request.run_id))

    (trial,) = client.sql("SELECT run_id FROM runs WHERE parent = ?", [lesson])
    assert client.erase(trial["run_id"]) == [lesson, trial["run_id"]]
    assert client.erase(request.run_id) == client.erase(request.run_id) == [request.run_id]

    *rest, last = other.events(request.run_id)
    assert isinstance(last, events.RunErased) and len(rest) == size
    for each in (client, other):
        assert [holding(each.home, text) for text in (taught, asked, key)] == [[], [], []]
        each.rebuild()
        assert each.library() == library
        assert [holding(each.home, text) for text in (taught, asked, key)] == [[], [], []]
    assert_views_agree(other)
    assert all(blob(other, digest) for digest in screens(other, stays.run_id)) and holding(other.home, kept)
    newcomer = connect()
    again = newcomer.run(note(asked), on=target, key=key)
    assert (again.ok, again.code, notes.saved().count(asked)) == (True, "key_used", 1)
    assert newcomer.run(note("Next"), on=target).route == "replay"


def test_text_that_the_log_rewrites_leaves_the_archive_at_once(connect):  # noqa: F811
    client, other, run, secret = connect(), connect(), word(), word()
    emit(client, run, events.ValueRead("pin", secret))
    other.archive()
    assert any(str(path).endswith(".parquet") for path in holding(other.home, secret))
    inside(client, lambda engine: engine.log.erase(run, erased, ()))
    assert other.events(run) and holding(other.home, secret) == []


def test_a_run_under_way_or_unknown_is_not_erased(client, notes):
    with client.teach(note("Open"), on=notes.target()) as lesson:
        lesson.click("New note")
        with pytest.raises(UsageError, match="still under way"):
            client.erase(client.runs()[0].id)
    with pytest.raises(UsageError, match="no run"):
        client.erase("")


def test_pruning_deletes_only_blobs_that_no_recent_run_saw(connect, notes):  # noqa: F811
    client, other, target = connect(), connect(), notes.target()
    teach(client, target)
    old, new = (client.run(note(word()), on=target).run_id for _ in range(2))
    only_old = set(screens(client, old)) - set(screens(client, new))
    assert all(blob(other, digest) for digest in only_old) and client.prune(days=1) == 0

    def backdate(event):
        return msgspec.structs.replace(event, time=event.time - 2 * 86_400)

    inside(client, lambda engine: engine.log.erase(old, backdate, ()))
    assert (client.prune(days=1), client.prune(days=1)) == (len(only_old), 0) != (0, 0)
    assert any(isinstance(event, events.BlobsExpired) for event in other.events())
    assert all(blob(other, digest) for digest in screens(client, new))
    for digest in only_old:
        with pytest.raises(StorageError, match="erased or pruned"):
            blob(other, digest)


def test_erasing_on_kafka_reaches_the_topics_idle_replicas_and_a_moved_log(rig, notes, home, command):
    with Client(home) as embedded:
        run = teach(embedded, notes.target(), text := word()).result.run_id
    command(rig, "move")
    client, idle, absent = rig.client(home), rig.client(home), rig.client()
    for each in (idle, absent):
        each.archive()
        each.close()
    download(absent, run, text)
    client.erase(run)
    assert holding(home, text) == []
    assert rig.client(absent.home).skills() and holding(absent.home, text) == []
    compacted = {record.key: record.value for record in rig.records("events", "library", "blobs")}
    unpacked = [zlib.decompress(each) if each[:1] == b"x" else each for each in compacted.values() if each]
    assert any(b"RunErased" in each for each in unpacked) and not any(text.encode() in each for each in unpacked)


def test_a_worker_archives(rig):
    emit(rig.client(), "r", events.ValueRead("a", text := word()))
    worker = rig.worker("archive")
    eventually(lambda: "Added" in worker.output)
    assert any(str(path).endswith(".parquet") for path in holding(worker.home, text))
    assert worker.stop() == 0


@pytest.mark.parametrize("kind", events.EVENT_TYPES, ids=lambda kind: kind.__name__)
def test_every_type_of_event_is_still_readable_when_erased(kind):
    event = _filled(msgspec.inspect.type_info(kind))
    left = decode(kind.__name__, encode(erased(event)))
    if not kind.shapes_library:
        told = ("instruction", "reason", "text", "value", "values", "description", "detail", "answer", "key", "error")
        assert not any(f"<{name}>".encode() in encode(left) for name in told)


def _filled(info, name="", depth=0):
    """A value of the type, in which each text is its field's name."""
    types = msgspec.inspect
    match info:
        case types.StructType() | types.DataclassType() | types.NamedTupleType():
            return info.cls(**{each.name: _filled(each.type, each.name, depth + 1) for each in info.fields})
        case types.UnionType():
            return _filled(info.types[0], name, depth)
        case types.VarTupleType():
            return (_filled(info.item_type, name, depth),) if depth < 8 else ()
        case types.TupleType():
            return tuple(_filled(each, name, depth) for each in info.item_types)
        case types.DictType():
            return {f"<{name}>": _filled(info.value_type, name, depth)}
        case types.LiteralType():
            return info.values[-1]
    return {types.StrType: f"<{name}>", types.BoolType: True}.get(type(info), 1)
