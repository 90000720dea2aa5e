"""The Django tasks, with the client, the device worker, match, compile and recompile in five processes."""

import pytest

from skillstream import UsageError
from skillstream.events.types import RunClaimed, SecretErased
from tests.apps.django_tasks import ADD_USER, LOG_IN, TASKS
from tests.kafka.rig import DEVICES
from tests.standin.solver import Solver

PASSWORDS = [values["password"] for task in (LOG_IN, ADD_USER) for values in (task.taught, *task.others)]


def named(values):
    """The values, with the password as a reference to one that the worker has."""
    return {name: f"{{{{secret:P{PASSWORDS.index(v)}}}}}" if name == "password" else v for name, v in values.items()}


def test_each_task_is_explored_on_a_worker_and_replayed_there_with_no_model(crew, django, model):
    model.solvers += [Solver(task.template, task.steps) for task in TASKS]
    secrets = {f"SKILLSTREAM_SECRET_P{number}": password for number, password in enumerate(PASSWORDS)}
    crew.worker(DEVICES, targets={"admin": {"address": django.address}}, env=secrets).wait_until_ready()
    client = crew.client()
    for task in TASKS:
        django.reset()
        learned = client.run(task.instruction(named(task.taught)), on="admin")
        assert learned.route == "explored" and learned.learned, learned.reason
        assert task.is_done(django, task.taught, learned.answer)
        for values in task.others:
            django.reset()
            result = client.run(task.instruction(named(values)), on="admin")
            assert (result.outcome, result.route, result.llm_calls) == ("completed", "replay", 0), result.reason
            assert task.is_done(django, values, result.answer)
    (claim,) = (event for event in client.events(result.run_id) if isinstance(event, RunClaimed))
    assert claim.owner in crew.workers[0].output

    with pytest.raises(UsageError, match="never travels") as refusal:
        client.run(LOG_IN.instruction(LOG_IN.taught), on="admin")
    stored = b"".join([str(refusal.value).encode(), *(each.value for each in crew.records("events", "library"))])
    assert [password for password in PASSWORDS if password.encode() in stored] == []


def test_a_password_that_a_lesson_finds_out_late_is_erased_for_every_reader(crew, django):
    client, reader, password = crew.client(), crew.client(), "late-Walnut-52"
    reader.skills()
    with client.teach(f"Try root and {password}", on=django.address) as lesson:
        assert password in repr(reader.runs(1))
        lesson.type("Password", password)
    for each in (client, reader, crew.client()):
        events = each.events(lesson.result.run_id)
        assert any(isinstance(event, SecretErased) for event in events) and password not in repr(events)
