import threading

import pytest

from skillstream import Target
from tests.apps.groups import Groups
from tests.cases.lessons import add_a_group
from tests.cases.verdicts import impatient


@pytest.fixture
def groups(site):
    return site(Groups())


def teach(client, target):
    with client.teach('Add a group called "Editors"', on=target) as lesson:
        add_a_group(lesson, "Editors")
    return lesson


def on_probation(client):
    return [version.probation for version in client.library()]


def test_the_next_request_promotes_a_skill_on_probation(client, groups):
    teach(client, groups.address)
    assert on_probation(client) == [True]
    assert client.run('Add a group called "Writers"', on=groups.address).ok
    assert on_probation(client) == [False]


def test_the_next_request_discards_a_skill_on_probation_that_fails(client, groups):
    teach(client, groups.address)
    groups.button = "Delete"
    assert client.run('Add a group called "Writers"', on=impatient(groups)).code == "drift"
    assert client.skills() == []


def test_a_refusal_or_an_outage_leaves_a_skill_on_probation(client, groups):
    teach(client, groups.address)
    assert client.run('Add a group called "Admins"', on=groups.address).code == "app_refused"
    groups.after_saving = "500"
    assert client.run('Add a group called "Writers"', on=groups.address).code == "app_error"
    assert on_probation(client) == [True]


def test_a_strict_gate_stores_nothing_without_a_trial(client, groups):
    lesson = teach(client, Target(groups.address, gate="strict"))
    assert (lesson.skill, lesson.result.ok, groups.writes) == (None, True, [("add", "Editors")])
    assert "no reset hook" in lesson.reason


def test_a_failed_trial_says_that_the_work_is_undone(client, groups):
    def reset(task):
        groups.reset()
        groups.button = "Delete"

    lesson = teach(client, Target(groups.address, reset=reset, timeout=1))
    assert (lesson.skill, lesson.result.outcome, lesson.result.code) == (None, "failed", "undone")
    assert groups.writes == []


def test_the_trial_takes_the_instruction_that_the_reset_hook_returns(client, groups):
    lesson = teach(client, Target(groups.address, reset=lambda task: 'Add a group called "Episode 2"'))
    assert lesson.skill is not None
    assert groups.writes == [("add", "Editors"), ("add", "Episode 2")]


def test_a_page_that_the_reset_hook_set_up_by_script_is_not_loaded_again(client, groups):
    def reset(task):
        groups.reset()
        task.device.evaluate("sessionStorage.episode = performance.timeOrigin")

    seen = []
    script = "[sessionStorage.episode, history.length]"
    teach(client, Target(groups.address, reset=reset, verify=lambda task: seen.append(task.device.evaluate(script))))
    assert seen[0][0] is None and seen[1][0] is not None
    assert seen[0][1] == seen[1][1]


@pytest.mark.parametrize(("has_verify", "outcome"), [(True, "verified"), (False, "unknown")])
def test_a_reset_hook_that_raises_stores_nothing_and_says_what_is_known(client, groups, has_verify, outcome):
    verify = (lambda task: "Editors" in groups.groups) if has_verify else None
    lesson = teach(client, Target(groups.address, reset=lambda task: 1 / 0, verify=verify))
    assert (lesson.skill, lesson.result.outcome, groups.writes) == (None, outcome, [("add", "Editors")])
    assert "The reset hook raised ZeroDivisionError" in lesson.reason


@pytest.mark.parametrize("hook", ["reset", "verify"])
def test_a_hook_that_hangs_ends_the_run_and_frees_the_device(client, groups, hook):
    never = threading.Event()
    lesson = teach(client, Target(groups.address, hook_timeout=0.2, **{hook: lambda task: never.wait()}))
    never.set()
    assert (lesson.skill, lesson.result.outcome) == (None, "unknown")
    assert f"The {hook} hook did not return in 0.2 s" in lesson.reason
    groups.reset()
    assert teach(client, groups.address).skill is not None


@pytest.mark.parametrize(
    ("verify", "said"), [(lambda task: {}["x"], "raised KeyError"), (lambda task: "no", "not a str")]
)
def test_a_verify_hook_that_gives_no_verdict_is_never_a_success(client, groups, verify, said):
    teach(client, groups.address)
    result = client.run('Add a group called "Writers"', on=Target(groups.address, verify=verify))
    assert (result.outcome, result.code, on_probation(client)) == ("unknown", "hook_error", [True])
    assert said in result.reason
