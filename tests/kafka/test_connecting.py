"""TLS, SASL, topics made by the cluster's owner, and brokers that are not there."""

import asyncio
import os
import signal
import socket
import subprocess
import sys

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from skillstream import UsageError
from skillstream.errors import BrokerError
from skillstream.events.kafka.security import PASSWORD as VARIABLE
from skillstream.events.types import ActionStarted
from tests.kafka.broker import PASSWORD, USER, free_addresses
from tests.kafka.pad import note, teach
from tests.kafka.rig import eventually


def secured(broker, how):
    if how == "TLS":
        files = {"cert_file": str(broker.cert), "key_file": str(broker.key)}
        return {"broker": broker.tls, "ca_file": str(broker.cert), **files}
    return {"broker": broker.sasl, "ca_file": str(broker.cert), "sasl": how, "username": USER}


@pytest.mark.parametrize("how", ["TLS", "SCRAM-SHA-512"])
def test_a_worker_and_a_client_work_over(how, broker, rig, notes, monkeypatch):
    monkeypatch.setenv(VARIABLE, PASSWORD)
    rig.kafka |= secured(broker, how)
    rig.worker("match,compile,replay", targets={"pad": notes.entry()}).wait_until_ready()
    client = rig.client()
    assert teach(client, notes.target()).skill
    assert client.run(note("Secured"), on="pad").ok


def test_a_client_signs_in_with_sasl_plain(broker, rig, monkeypatch):
    monkeypatch.setenv(VARIABLE, PASSWORD)
    rig.kafka |= secured(broker, "PLAIN")
    assert rig.client().skills() == []


@pytest.mark.parametrize(
    ("how", "change", "said"),
    [
        ("PLAIN", {}, 'refused the credentials of "ann"'),
        ("SCRAM-SHA-512", {}, 'refused the credentials of "ann"'),
        ("SCRAM-SHA-256", {}, "does not offer SCRAM-SHA-256"),
        ("PLAIN", {"ca_file": "", "tls": True}, "not trusted"),
        ("PLAIN", {"sasl": ""}, "tls and sasl"),
        ("TLS", {"cert_file": "", "key_file": ""}, "tls and sasl"),
        ("TLS", {"ca_file": "", "cert_file": "", "key_file": ""}, "tls and sasl"),
    ],
)
def test_a_broker_that_refuses_says_why(how, change, said, broker, rig, monkeypatch):
    monkeypatch.setenv(VARIABLE, "not-the-password")
    rig.kafka |= secured(broker, how) | change
    result = rig.client().run(note("x"), on="pad")
    assert (result.outcome, result.code) == ("failed", "storage_error")
    assert said in result.reason and "not-the-password" not in result.reason


def test_a_broker_that_is_down_gets_one_line_from_each_command(rig, command):
    (rig.kafka["broker"],) = free_addresses(1)
    for arguments in (["skills"], ["worker"], ["demo"]):
        code, error = command(rig, *arguments)
        assert code == 1 and "refused the connection" in error and error.count("\n") == 1


def test_a_broker_that_never_answers_is_given_up_on(rig, monkeypatch):
    monkeypatch.setattr("skillstream.events.kafka.security._GREETING", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        rig.kafka["broker"] = f"127.0.0.1:{mute.getsockname()[1]}"
        with pytest.raises(BrokerError, match="did not answer"):
            rig.client().skills()


def test_a_broker_that_goes_silent_fails_a_new_task_and_leaves_one_under_way_unknown(broker, rig, notes, monkeypatch):
    monkeypatch.setattr("skillstream.events.kafka.cluster.PROMPT", 2)
    rig.kafka["outage"] = 2
    rig.worker("match,compile").wait_until_ready()

    def freeze_at_the_commit(event):
        if isinstance(event, ActionStarted) and event.commit and event.by == "skill" and not frozen:
            frozen.append(os.kill(broker.pid, signal.SIGSTOP))

    frozen, client = [], rig.client(on_event=freeze_at_the_commit)
    teach(client, notes.target())
    try:
        under_way, new = (client.run(note(text), on=notes.target()) for text in ("Under way", "New"))
    finally:
        os.kill(broker.pid, signal.SIGCONT)
    assert (under_way.outcome, new.outcome, new.code) == ("unknown", "failed", "storage_error")
    assert "did not answer" in new.reason
    assert client.run(note("Back"), on=notes.target()).ok
    eventually(lambda: all(run.result for run in client.runs()))
    assert notes.saved() == ["First", "Under way", "Back"]


def test_the_environment_names_the_broker_and_a_bad_address_is_wrong_usage(rig, monkeypatch):
    monkeypatch.setenv("SKILLSTREAM_BROKER", "no-port")
    with pytest.raises(UsageError, match="HOST:PORT"):
        rig.client().skills()


def create(rig, topics):
    async def work():
        admin = AIOKafkaAdminClient(bootstrap_servers=rig.kafka["broker"])
        await admin.start()
        await admin.create_topics([NewTopic(t["topic"], t["partitions"], 1, topic_configs=t["config"]) for t in topics])
        await admin.close()

    asyncio.run(work())


def test_topics_that_the_owner_made_are_used_as_they_are(rig, command):
    topics = command(rig, "topics")[1]
    create(rig, [topics[0] | {"partitions": 2}, *topics[1:]])
    assert rig.client().skills() == []
    assert rig.on_cluster(lambda cluster: asyncio.sleep(0, len(cluster.events))) == 2


@pytest.mark.parametrize(
    ("change", "said"), [({"config": {}}, "deletes old records"), ({"partitions": 2}, "must have one")]
)
def test_a_topic_that_would_lose_or_reorder_events_is_refused(rig, change, said):
    library = {"topic": f"{rig.kafka['prefix']}.library", "partitions": 1, "config": {"cleanup.policy": "compact"}}
    create(rig, [library | change])
    with pytest.raises(BrokerError, match=said):
        rig.client().skills()


def test_embedded_runs_and_help_load_no_kafka_library(home, notes):
    program = f"""
import sys
from skillstream import Client, Target
from skillstream.ops.cli import main
from tests.kafka.pad import note, teach
main(["--help"], standalone_mode=False)
with Client({str(home)!r}) as client:
    target = Target(**{notes.entry()!r})
    assert teach(client, target).skill and client.run(note("Warm"), on=target).ok
assert not {{"aiokafka", "faust"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
