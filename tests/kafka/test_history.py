"""Reading the log again, moving it and compacting it change nothing."""

from aiokafka import AIOKafkaConsumer
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from msgspec.structs import replace

from skillstream import Client
from skillstream.events.kafka.topics import SETTINGS, group_of
from skillstream.events.types import RunClaimed, ScreenObserved, SkillAccepted, SkillRetired, ValueRead, WorkerStarted
from skillstream.ops.config import GROUP_STAGES, Config
from skillstream.ops.kafka.care import lag_of
from tests.kafka.pad import note, teach
from tests.kafka.rig import eventually
from tests.kafka.test_contract import emit, inside


async def open_runs(engine):
    return engine.ledger.open_runs()


def history(client):
    return {event.id: event for event in client.events() if not isinstance(event, WorkerStarted)}


def has_read_everything(rig):
    async def look(cluster):
        return not any([await lag_of(cluster, Config(), stage) for stage in GROUP_STAGES])

    return rig.on_cluster(look)


async def reset_offsets(cluster):
    for stage in GROUP_STAGES:
        group, partitions = group_of(cluster.settings, stage), [cluster.library, *cluster.events]
        async with AIOKafkaConsumer(
            bootstrap_servers=cluster.settings.broker, group_id=group, enable_auto_commit=False
        ) as consumer:
            consumer.assign(partitions)
            await consumer.commit(dict.fromkeys(partitions, 0))


async def hurry(cluster, topic):
    eager = SETTINGS | {"segment.ms": "100", "max.compaction.lag.ms": "100", "min.cleanable.dirty.ratio": "0"}
    await cluster.admin.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, eager)])


def test_a_moved_log_a_new_group_and_reset_offsets_run_no_old_task_again(rig, notes, home, command):
    with Client(home) as embedded:
        teach(embedded, notes.target(name="pad", reset=lambda task: None))
        embedded.run(note("Embedded"), on=notes.target(name="pad"), key="k")
        library, moved = embedded.library(), history(embedded)
    assert command(rig, "move")[1]["events"] == len(moved)
    client = rig.client()
    assert client.library() == library and moved.items() < history(client).items()
    digest = next(event.screen for event in moved.values() if isinstance(event, ScreenObserved))
    assert b"New note" in inside(client, lambda engine: engine.context.blobs.get(digest))

    resets = rig.folder / "resets"
    served = {"pad": notes.entry(reset=["touch", str(resets)])}
    worker = rig.worker("", targets=served)
    worker.wait_until_ready()
    assert client.run(note("Embedded"), on="pad", key="k").code == "key_used"
    assert client.run(note("Remote"), on="pad").ok
    eventually(lambda: has_read_everything(rig))
    assert worker.stop() == 0
    before = history(client)

    rig.on_cluster(reset_offsets)
    assert not has_read_everything(rig)
    rig.worker("", targets=served).wait_until_ready()
    eventually(lambda: has_read_everything(rig))
    assert history(client) == before
    assert notes.saved() == ["First", "First", "Embedded", "Remote"] and not resets.exists()
    assert "Stop them" in command(rig, "move")[1]


def test_compaction_keeps_the_first_claim_and_drops_erased_text(rig):
    client = rig.client()
    for run in ("kept", "erased"):
        emit(client, run, RunClaimed("first"), ValueRead("pin", f"4711 {run}"))
        for event in client.events(run):  # as a process that had not yet seen them would
            late = replace(event, time=event.time + 1, **({"owner": "second"} if event.once else {}))
            inside(client, lambda engine, late=late: engine.log._write([late], {}))
    inside(client, lambda engine: engine.log.erase("erased", lambda e: e if e.once else replace(e, value=""), []))

    def is_gone():
        emit(client, "erased", ValueRead("filler", "closes the segment"))
        return not any(b"4711 erased" in (record.value or b"") for record in rig.records("events"))

    rig.on_cluster(lambda cluster: hurry(cluster, cluster.topics.events))
    eventually(is_gone)
    newcomer = rig.client()
    for run, value in (("kept", "4711 kept"), ("erased", "")):
        claim, read, *_ = newcomer.events(run)
        assert (claim.owner, read.value) == ("first", value)


def test_erasing_the_run_of_an_older_version_leaves_the_newer_one_in_use(rig, notes, home, command):
    with Client(home) as embedded:
        teach(embedded, notes.target(name="pad", reset=lambda task: None))
        accepted = next(event for event in embedded.events() if isinstance(event, SkillAccepted))
    command(rig, "move")
    client = rig.client()
    emit(client, "later", SkillAccepted(replace(accepted.skill, name="newer"), False, "Repaired."))
    client.erase(accepted.run)

    def is_compacted():
        emit(client, "filler", SkillRetired("none", "closes the segment"))
        keys = [record.key for record in rig.records("library")]
        return len(keys) == len(set(keys))

    rig.on_cluster(lambda cluster: hurry(cluster, cluster.topics.library))
    eventually(is_compacted)
    newcomer = rig.client()
    assert [(skill.name, skill.version) for skill in newcomer.skills()] == [("newer", 2)]
    assert inside(newcomer, open_runs) == {}


def test_a_replica_is_not_taken_for_that_of_new_topics_with_the_same_name(rig, home):
    first = rig.client(home)
    emit(first, "old", ValueRead("a", "b"))
    first.close()
    rig.on_cluster(lambda cluster: cluster.admin.delete_topics(list(vars(cluster.topics).values())))
    assert rig.client(home).events("old") == []


def test_a_second_home_with_its_own_versions_of_a_skill_is_not_moved(rig, notes, home, tmp_path, command):
    for each in (home, tmp_path / "other"):
        with Client(each) as embedded:
            teach(embedded, notes.target(name="pad", reset=lambda task: None))
    assert [command(rig, "move")[0] for _ in range(2)] == [0, 0]
    status, said = command(rig, "move", "--home", tmp_path / "other")
    assert status == 2 and "its own versions" in said
