"""Stock Django admin, learned by the exploring agent through the real SDK. The model is the scripted stand-in."""

import json
import subprocess
import sys

import pytest

from skillstream import Client
from tests.apps.django_tasks import ADD_GROUP, LOG_IN, TASKS, sign_in
from tests.standin.solver import Solver


@pytest.mark.parametrize("task", TASKS, ids=lambda task: task.name)
def test_a_task_is_explored_once_then_replayed_with_no_model(task, home, django, model):
    model.solvers.append(Solver(task.template, task.steps))
    with Client(home=home) as client:
        if task is not LOG_IN:
            sign_in(client, django)
        learned = client.run(task.instruction(task.taught), on=task.target(django))
        assert (learned.outcome, learned.route) == ("verified", "explored"), learned.reason
        assert learned.learned, learned.reason
        assert learned.llm_calls == len(model.prompts) > 0
        assert task.is_done(django, task.taught, learned.answer)

        django.reset()
        result = client.run(task.instruction(task.others[0]), on=django.address)
        assert (result.outcome, result.route, result.llm_calls) == ("completed", "replay", 0), result.reason
        assert task.is_done(django, task.others[0], result.answer)

    django.reset()
    command = ["run", task.instruction(task.others[1]), "--on", django.address, "--home", home, "--json"]
    printed = json.loads(subprocess.check_output([sys.executable, "-m", "skillstream", *command]))
    assert (printed["route"], printed["llm_calls"]) == ("replay", 0)
    assert task.is_done(django, task.others[1], printed["answer"])
    assert len(model.prompts) == learned.llm_calls
    if "password" in task.taught:
        assert task.taught["password"] not in json.dumps([prompt.body for prompt in model.prompts])


def test_with_no_hooks_the_task_is_done_exactly_once_and_a_second_call_judges_it(client, django, model):
    sign_in(client, django)
    model.solvers.append(Solver(ADD_GROUP.template, ADD_GROUP.steps, "“{name}” was added"))
    result = client.run(ADD_GROUP.instruction(ADD_GROUP.taught), on=django.address)
    assert (result.outcome, result.effects) == ("verified", ('click "Save"',)), result.reason
    assert django.saves() == ["Editors"]
    assert [prompt.is_evaluation for prompt in model.prompts] == [False] * 5 + [True]
    assert [each.probation for each in client.library() if each.skill.id == result.learned] == [True]


def test_an_expired_session_is_not_explored(client, django, model):
    result = client.run(ADD_GROUP.instruction(ADD_GROUP.taught), on=django.address)
    assert (result.outcome, result.code, model.prompts) == ("failed", "login_required", [])
