"""Stages that someone else wrote."""

from typing import ClassVar

import pytest

from skillstream import Client, Settings
from skillstream.events.types import StageFailed, TaskMatched, TaskSubmitted
from tests.apps.groups import Groups
from tests.cases.lessons import learn_to_add_a_group


class Eager:
    """Takes every request for the first skill, with these values."""

    consumes = (TaskSubmitted,)
    values: ClassVar = {}

    def __init__(self, context):
        self._library = context.library

    async def handle(self, event, emit):
        skill = next(self._library.current()).skill
        await emit(TaskMatched(event.task, "full", "Why not.", skill.id, skill.version, self.values))


class Broken(Eager):
    async def handle(self, event, emit):
        raise KeyError("oops")


class Silent(Eager):
    async def handle(self, event, emit):
        pass


@pytest.fixture
def run_with(home, site):
    groups = site(Groups())
    with Client(home) as client:
        learn_to_add_a_group(client, groups)

    def run(stage, on=groups):
        with Client(home, settings=Settings(stages={"match": f"{__name__}:{stage.__name__}"})) as client:
            result = client.run("We need one for writers", on=on.address)
            return result, on.writes, client.events(result.run_id)

    return run


def test_a_foreign_matcher_is_used(run_with, monkeypatch):
    monkeypatch.setattr(Eager, "values", {"name": "Writers"})
    result, writes, _ = run_with(Eager)
    assert (result.ok, writes) == (True, [("add", "Writers")])


@pytest.mark.parametrize("values", [{}, {"name": "A", "size": "3"}, {"name": "{{secret:BANK}}"}])
def test_replay_refuses_values_that_do_not_fit(run_with, monkeypatch, values):
    monkeypatch.setattr(Eager, "values", values)
    result, writes, _ = run_with(Eager)
    assert (result.outcome, result.code, writes) == ("failed", "bad_request", [])


def test_replay_refuses_another_apps_skill(run_with, monkeypatch, site):
    monkeypatch.setattr(Eager, "values", {"name": "Writers"})
    result, writes, _ = run_with(Eager, on=site(Groups()))
    assert (result.outcome, result.code, writes) == ("failed", "bad_request", [])


@pytest.mark.parametrize(("stage", "said", "failures"), [(Broken, "KeyError('oops')", 1), (Silent, "No stage", 0)])
def test_a_stage_that_drops_a_task_does_not_hang_the_client(run_with, stage, said, failures):
    result, _, events = run_with(stage)
    assert (result.outcome, result.code) == ("failed", "internal_error")
    assert said in result.reason
    assert sum(isinstance(event, StageFailed) for event in events) == failures
