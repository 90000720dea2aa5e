"""Tasks on stock Django admin, learned from lessons and judged by its database."""

import json
import subprocess
import sys

import pytest

from skillstream import Client, Target
from tests.apps.django_tasks import ADD_GROUP, EDIT_ROW, LOG_IN, TASKS, sign_in

RUN_ELSEWHERE = """
import json, sys
from skillstream import Client

home, instruction, address = sys.argv[1:]
with Client(home=home) as client:
    result = client.run(instruction, on=address)
print(json.dumps({field: getattr(result, field) for field in ("outcome", "route", "llm_calls", "answer", "reason")}))
"""


def each_of(*tasks):
    return pytest.mark.parametrize("task", tasks, ids=lambda task: task.name)


def learn(client, django, task, on):
    if task is not LOG_IN:
        sign_in(client, django)
    lesson = task.teach(client, on)
    assert lesson.skill is not None, lesson.reason
    return lesson


def assert_replays_with_other_values(client, django, task, on, outcome):
    for values in task.others:
        django.reset()
        result = client.run(task.instruction(values), on=on)
        assert (result.outcome, result.route, result.llm_calls) == (outcome, "replay", 0), result.reason
        assert task.is_done(django, values, result.answer)


@each_of(*TASKS)
def test_a_gated_lesson_replays_with_other_values_here_and_in_a_new_process(home, django, task):
    target = task.target(django)
    with Client(home=home) as client:
        learn(client, django, task, target)
        assert_replays_with_other_values(client, django, task, target, "verified")

    django.reset()
    values = task.others[0]
    command = [sys.executable, "-c", RUN_ELSEWHERE, home, task.instruction(values), django.address]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert (result["outcome"], result["route"], result["llm_calls"]) == ("completed", "replay", 0), result["reason"]
    assert task.is_done(django, values, result["answer"])


@each_of(*TASKS)
def test_with_no_hooks_a_lesson_does_the_task_once_and_then_replays(client, django, task):
    lesson = learn(client, django, task, django.address)
    assert task.is_done(django, task.taught, lesson.result.answer)
    assert_replays_with_other_values(client, django, task, django.address, "completed")


def test_with_verify_but_no_reset_hook_a_lesson_does_the_task_once(client, django):
    target = Target(django.address, verify=EDIT_ROW.target(django).verify)
    learn(client, django, EDIT_ROW, target)
    assert EDIT_ROW.is_done(django, EDIT_ROW.taught, None)


def test_the_gates_trial_leaves_the_users_work_done(client, django):
    learn(client, django, ADD_GROUP, ADD_GROUP.target(django))
    assert ADD_GROUP.is_done(django, ADD_GROUP.taught, None)


def assert_rejected(client, django, lesson):
    assert lesson.skill is None
    assert lesson.reason
    result = client.run('Add a group called "Writers"', on=django.address, mode="replay")
    assert result.code == "no_skill"
    assert "Writers" not in django.groups()


def test_a_lesson_that_never_saves_is_rejected(client, django):
    sign_in(client, django)
    with client.teach('Add a group called "Editors"', on=ADD_GROUP.target(django), slots={"name": "Editors"}) as lesson:
        lesson.click("Groups", role="link")
        lesson.click("Add group")
        lesson.type("Name", "Editors")
    assert_rejected(client, django, lesson)


def test_the_gate_rejects_a_candidate_that_runs_to_its_end_without_doing_the_job(client, django):
    """The lesson passes `verify` only because the group was there already. After a reset, the same steps do not."""
    sign_in(client, django)
    django.query("INSERT INTO auth_group (name) VALUES ('Editors')")
    verdicts = []

    def verify(task):
        verdicts.append(task.slots["name"] in django.groups())
        return verdicts[-1]

    target = Target(django.address, verify=verify, reset=lambda _: django.reset())
    with client.teach('Add a group called "Editors"', on=target, slots={"name": "Editors"}) as lesson:
        lesson.click("Users", role="link")
        lesson.click("alee", role="link")
        lesson.type("Last name", "Editors")
        lesson.click("Save", role="button")
    assert django.saves() == ["alee"], "the trial did not run to its end"
    assert (verdicts[0], verdicts[-1]) == (True, False)
    assert_rejected(client, django, lesson)


def test_a_refused_name_is_a_failure_though_the_page_is_headed_by_it(client, django):
    sign_in(client, django)
    django.query("INSERT INTO auth_group (name) VALUES ('Editors'), ('Writers')")
    slots = {"old": "Editors", "new": "Readers"}
    with client.teach('Rename the group "Editors" to "Readers"', on=django.address, slots=slots) as lesson:
        lesson.click("Groups", role="link")
        lesson.click("Editors")
        lesson.type("Name", "Readers")
        lesson.click("Save", role="button")
    result = client.run('Rename the group "Readers" to "Writers"', on=django.address)
    assert (result.outcome, result.code, django.groups()) == ("failed", "app_refused", ["Readers", "Writers"])
