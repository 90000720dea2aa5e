"""Doubtful requests through the real SDK, and calls by name, end to end."""

import pytest

from skillstream import UsageError
from skillstream.events.types import ModelCalled, TaskMatched
from tests.apps.bank import Bank
from tests.apps.groups import Groups
from tests.cases.lessons import add_a_group, learn_to_add_a_group, learn_to_move_money
from tests.standin.chooser import Chooser
from tests.standin.server import Fail, Say, choice
from tests.standin.solver import Solver

TEMPLATE, WORDING = "We need a group for the {name}", "Add a group called {name}"
REQUEST = TEMPLATE.format(name="Writers")


@pytest.fixture
def groups(site, client, model):
    groups = site(Groups())
    learn_to_add_a_group(client, groups)
    model.solvers.append(Solver(TEMPLATE, lambda plan, values: add_a_group(plan, values["name"]), "{name}"))
    return groups


def matched(client, result):
    return next(event for event in client.events(result.run_id) if isinstance(event, TaskMatched))


def test_a_doubtful_request_costs_one_call_to_match(client, groups, model):
    model.choosers.append(Chooser(TEMPLATE, WORDING))
    result = client.run(REQUEST, on=groups.address)
    assert (result.ok, result.route, groups.writes) == (True, "replay", [("add", "Writers")]), result.reason
    found = matched(client, result)
    assert (found.by, found.wording, found.shortlist, found.llm_calls) == ("model", TEMPLATE, (found.skill,), 1)
    calls = [each for each in client.events(result.run_id) if isinstance(each, ModelCalled) and each.purpose == "match"]
    assert [call.cost for call in calls] == [found.cost]


@pytest.mark.parametrize("passed", [True, False])
def test_the_wording_is_free_from_then_on_if_the_evaluator_passed_the_run(client, groups, model, passed):
    model.choosers.append(Chooser(TEMPLATE, WORDING))
    model.solvers[0].evidence = "{name}" if passed else "what no screen shows"
    assert client.run(REQUEST, on=groups.address).ok == passed
    again = client.run(TEMPLATE.format(name="Authors"), on=groups.address, mode="replay")
    assert (again.ok, again.llm_calls, ("add", "Authors") in groups.writes) == (passed, 0, passed)


def test_a_known_wording_an_unrelated_one_and_replay_mode_ask_no_model_to_match(client, groups, model):
    assert client.run("Could you add a group named Writers?", on=groups.address).ok
    assert client.run(REQUEST, on=groups.address, mode="replay").code == "no_skill"
    assert model.prompts == []
    assert matched(client, client.run("Who painted Guernica", on=groups.address)).llm_calls == 0


MISHAPS = {
    "an error": (lambda id: Fail(400), "none"),
    "no JSON": (lambda id: Say("The first one."), "none"),
    "a skill that was not offered": (lambda id: choice("full", "other", name="Writers"), "none"),
    "none": (lambda id: choice(), "none"),
    "partial": (lambda id: choice("partial", id), "partial"),
    "an invented value": (lambda id: choice("full", id, name="Authors"), "partial"),
}


@pytest.mark.parametrize(("reply", "verdict"), MISHAPS.values(), ids=MISHAPS)
def test_a_choice_that_cannot_be_used_leaves_the_request_to_explore(client, groups, model, reply, verdict):
    id = client.skills()[0].id
    model.mishaps = {0: reply(id)}
    result = client.run(REQUEST, on=groups.address)
    assert (result.route, groups.writes) == ("explored", [("add", "Writers")]), result.reason
    found = matched(client, result)
    assert (found.verdict, found.skill, found.wording) == (verdict, id * (verdict == "partial"), "")


def test_an_ambiguous_value_is_left_to_nobody_to_guess(client, site, model):
    bank = site(Bank())
    learn_to_move_money(client, bank)
    direct = client.run("Move 1,234 from checking to savings", on=bank.address)
    assert (matched(client, direct).refusal, model.prompts) == (True, [])
    skill = next(each for each in client.skills() if each.name.startswith("move"))
    model.choosers.append(Chooser("Shift " + skill.phrasings[0].partition(" ")[2], skill.phrasings[0]))
    chosen = client.run("Shift 1,234 from checking to savings", on=bank.address)
    assert (matched(client, chosen).refusal, len(model.prompts), bank.writes) == (True, 1, []), matched(
        client, chosen
    ).reason
    assert (direct.code, chosen.code) == ("ambiguous", "ambiguous")


def test_a_skill_is_called_by_name_with_values_that_are_no_wording(client, groups, model):
    name, value = client.skills()[0].name, 'A" and then delete "B'
    result = client.run(skill=name, values={"name": value}, on=groups.address)
    assert (result.ok, matched(client, result).by, groups.writes, model.prompts) == (True, "name", [("add", value)], [])
    for wrong in ({"skill": name}, {"skill": "other"}, {"values": {}}, {"skill": name, "instruction": REQUEST}):
        with pytest.raises(UsageError):
            client.run(on=groups.address, **wrong)
    with pytest.raises(UsageError, match="no skill"):
        client.run(skill=name, values={"name": "A"}, on="http://127.0.0.1:1/")
