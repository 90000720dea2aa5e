"""An app that has changed: single steps by the model, branches, and a person's approval."""

import json

import pytest

from skillstream import Target
from tests.apps.groups import Groups
from tests.apps.planner import Planner
from tests.cases.lessons import add_a_group, learn_to_add_a_group, learning
from tests.cases.verdicts import assert_replays, assert_stops, impatient
from tests.standin.server import Say
from tests.standin.solver import Solver

TEMPLATE = 'Add a group called "{name}"'
WRITERS = TEMPLATE.format(name="Writers")


@pytest.fixture
def groups(client, site):
    app = site(Groups())
    learn_to_add_a_group(client, app)
    return app


def points_at(label):
    def reply(prompt):
        return (
            Say(json.dumps({"reason": "It does the same.", "element": prompt.find(label)})) if prompt.is_help else None
        )

    return reply


def test_a_renamed_control_costs_the_model_once(client, groups, model):
    model.solvers += [points_at("Make it so"), Solver(TEMPLATE, None, "{name}")]
    groups.button = "Make it so"
    helped = client.run(WRITERS, on=impatient(groups))
    assert (helped.outcome, helped.route, helped.llm_calls) == ("verified", "assisted", 2), helped.reason
    assert groups.writes == [("add", "Writers")]
    assert assert_replays(client, groups, TEMPLATE.format(name="Readers"), ("add", "Readers")).version == 2
    groups.button = "Save"
    assert_replays(client, groups, TEMPLATE.format(name="Others"), ("add", "Others"))
    assert len(model.prompts) == 2


def test_the_model_may_not_take_a_control_that_means_something_else(client, groups, model):
    model.solvers += [points_at("Delete"), Solver(TEMPLATE, lambda plan, values: plan.click("Save"))]
    groups.button = "Delete"
    assert_stops(client, groups, WRITERS, "not_found", naming="no Save")
    assert [prompt.is_help for prompt in model.prompts] == [True, False]


def teach_entry(client, app, *, check=False):
    with learning(client, app, 'Plan "Lunch"') as lesson:
        lesson.click("New entry")
        if app.detour:
            lesson.click("Go to the form")
        lesson.type("Title", "Lunch")
        if check:
            lesson.check("Private")
        lesson.click("Save")


FIELDS = '<label>Title <input name="title"></label><label><input type="checkbox" name="private"> Private</label>'


def test_a_second_trace_where_the_app_went_another_way_is_a_branch(client, site):
    app = site(Planner(fields=FIELDS))
    teach_entry(client, app)
    app.detour = True
    teach_entry(client, app)
    assert [skill.version for skill in client.skills()] == [2]
    for app.detour in (False, True):
        assert assert_replays(client, app, 'Plan "Tea"', ("Tea",)).deviations == ()


def test_a_second_trace_that_chose_another_way_replaces_the_first(client, site):
    app = site(Planner(fields=FIELDS))
    teach_entry(client, app)
    teach_entry(client, app, check=True)
    assert_replays(client, app, 'Plan "Tea"', ("Tea", "on"))
    app.fields = FIELDS.replace("checkbox", "hidden")
    assert_stops(client, app, 'Plan "Tea"', "drift", naming="Private")


@pytest.mark.parametrize("answer", [True, False, None, "yes"])
def test_a_commit_is_sent_only_once_a_person_has_approved_it(client, groups, answer):
    asked = []

    def approve(task):
        asked.append((task.commit, task.slots, groups.submissions))
        return answer

    result = client.run(WRITERS, on=Target(groups.address, approve=approve))
    assert asked == [('click "Save"', {"name": "Writers"}, 0)]
    assert (result.code, groups.submissions) == (("done", 1) if answer is True else ("not_approved", 0))
    assert result.outcome == ("completed" if answer is True else "failed")


def test_a_form_that_changed_while_approval_was_awaited_is_not_sent(client, groups):
    def approve(task):
        task.device.evaluate("document.querySelector('input').value = 'Admins 2'")
        return True

    result = client.run(WRITERS, on=Target(groups.address, approve=approve))
    assert (result.outcome, result.code, groups.submissions) == ("failed", "not_approved", 0)


def test_a_branch_and_the_slots_names_outlive_a_renamed_field(client, site):
    app = site(Planner(fields=FIELDS))
    teach_entry(client, app)
    app.fields = FIELDS.replace("Title", "Subject").replace("title", "subject")
    with learning(client, app, 'Plan "Lunch"') as lesson:
        lesson.click("New entry")
        lesson.type("Subject", "Lunch")
        lesson.click("Save")
    assert [slot.name for slot in lesson.skill.slots] == ["title"]
    for fields in (app.fields, FIELDS):
        app.fields = fields
        assert_replays(client, app, 'Plan "Tea"', ("Tea",))


def test_the_models_commits_need_approval_too(client, site, model):
    groups = site(Groups())
    model.solvers.append(Solver(TEMPLATE, lambda plan, values: add_a_group(plan, values["name"])))
    result = client.run(WRITERS, on=Target(groups.address, approve=lambda task: False))
    assert (result.outcome, result.code, groups.submissions) == ("failed", "not_approved", 0)
    assert 'click "Save"' in result.reason
