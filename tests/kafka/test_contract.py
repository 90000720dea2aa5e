"""What holds on both hosts: the log, blobs, and a client's runs."""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

import pytest
from msgspec.structs import replace

from skillstream import Client
from skillstream.errors import StorageError
from skillstream.events import types as events
from skillstream.events.kafka.transfer import CHUNK
from tests.kafka.pad import note, teach
from tests.kafka.rig import eventually


@pytest.fixture(params=["embedded", "kafka"])
def connect(request, home):
    """Opens one more client on the same log."""
    if request.param == "kafka":
        return request.getfixturevalue("crew").client

    def embedded():
        request.addfinalizer((client := Client(home)).close)
        return client

    return embedded


def inside(client, work):
    """Call an async function with the client's engine."""

    async def call():
        return await work(await client.twin._engine())

    return client.wait(call)


def emit(client, run, *new, cause=""):
    inside(client, lambda engine: engine.host.emitter("test", run, cause or uuid4().hex)(*new))


def test_a_run_is_read_in_the_order_of_writing_by_the_writer_and_by_a_newcomer(connect):
    writer, run = connect(), uuid4().hex
    new = [kind("x", str(n)) for n in range(6) for kind in (events.ValueRead, events.SkillRetired)]
    emit(writer, run, *new)
    stored = writer.events(run)
    assert [replace(each, id="", time=0.0, run="", cause="", stage="") for each in stored] == new
    assert connect().events(run) == stored


def test_the_first_copy_wins_for_every_reader(connect):
    clients, run = [connect(), connect()], uuid4().hex
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda n: emit(clients[n], run, events.RunClaimed(f"owner {n}")), range(2)))
    emit(clients[0], run, events.RunClaimed("late"))
    emit(clients[0], run, events.ValueRead("a", "first"), cause="same")
    emit(clients[1], run, events.ValueRead("a", "second"), cause="same")
    claim, value = clients[0].events(run)
    assert claim.owner != "late" and value.value == "first"
    assert clients[1].events(run) == connect().events(run) == [claim, value]


@pytest.mark.parametrize("size", [0, 5 * CHUNK])
def test_a_blob_reaches_another_process(connect, size):
    writer, data = connect(), random.Random(size).randbytes(size)
    digest = inside(writer, lambda engine: engine.context.blobs.put(data))
    emit(writer, uuid4().hex, events.ScreenshotTaken(digest))
    assert inside(connect(), lambda engine: engine.context.blobs.get(digest)) == data


def test_erased_text_is_gone_for_a_reader_that_had_it_and_for_a_newcomer(connect):
    writer, reader, run = connect(), connect(), uuid4().hex
    digest = inside(writer, lambda engine: engine.context.blobs.put(run.encode()))
    emit(writer, run, events.ValueRead("pin", "4711"), events.ValueRead("name", "Ann"))
    assert inside(reader, lambda engine: engine.context.blobs.get(digest))
    inside(writer, lambda engine: engine.log.erase(run, lambda e: replace(e, value=e.value.strip("147")), [digest]))
    for client in (writer, reader, connect()):
        assert [event.value for event in client.events(run)] == ["", "Ann"]
        with pytest.raises(StorageError, match="is not in"):
            inside(client, lambda engine: engine.context.blobs.get(digest))


def test_a_lesson_is_tried_and_another_client_replays_it(connect, notes):
    resets = []
    lesson = teach(connect(), notes.target(reset=resets.append))
    assert lesson.skill, lesson.reason
    other = connect()
    result = other.run(note("Second"), on=notes.target(verify=lambda task: "Second" in notes.saved()))
    assert (result.outcome, result.route, result.skill) == ("verified", "replay", lesson.skill.id)
    assert (notes.saved(), len(resets)) == (["First", "First", "Second"], 1)
    assert other.run("Burn all notes", on=notes.target(), mode="replay").code == "no_skill"
    seen = {""}
    for event in other.events(result.run_id):
        assert event.cause in seen
        seen.add(event.id)


def test_a_key_runs_once_among_clients_that_race_for_it(connect, notes):
    clients = [connect(), connect()]
    teach(clients[0], notes.target())
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda each: each.run(note("Once"), on=notes.target(), key=notes.name), clients))
    assert sorted(result.code for result in results) == ["done", "key_used"]
    assert notes.saved() == ["First", "Once"]


def test_several_devices_work_at_once_and_each_on_one_run(connect, notes):
    client = connect()
    teach(client, notes.target())
    meeting = Barrier(3, timeout=20)
    target = notes.target(devices=3, verify=lambda task: meeting.wait() >= 0)
    results = client.wait(lambda: asyncio.gather(*(client.twin.run(note(n), on=target) for n in range(6))))
    assert [result.outcome for result in results] == ["verified"] * 6
    assert len({entry["device"] for entry in notes.journal() if entry["text"].isdigit()}) == 3
    assert notes.overlaps() == []


def test_a_run_that_another_client_cancels_sends_nothing_more(connect, notes):
    runner, other = connect(), connect()
    teach(runner, notes.target())
    slow = notes.target(address=notes.address.replace("pause=0", "pause=1"))
    with ThreadPoolExecutor() as threads:
        running = threads.submit(runner.run, note("Never"), on=slow)
        run = eventually(lambda: [each["run"] for each in notes.journal()[5:] if each["what"] == "New note"])[0]
        cancelled = other.cancel(run)
    assert (cancelled.outcome, cancelled.code) == ("failed", "cancelled")
    assert running.result() == cancelled
    assert runner.run(note("Next"), on=notes.target()).ok
    assert notes.saved() == ["First", "Next"]
