"""A run that failed or raised leaves no skill behind."""

import pytest

from skillstream import Target
from skillstream.errors import StepError
from tests.apps.groups import Groups
from tests.cases.lessons import add_a_group
from tests.cases.verdicts import assert_not_replayed, impatient

REQUEST = 'Add a group called "Editors"'


def assert_nothing_stored(client, groups):
    assert list(client.skills()) == []
    groups.reset()
    assert_not_replayed(client, groups, REQUEST)


def test_a_lesson_whose_block_raises_after_the_last_step(client, site):
    groups = site(Groups())
    with pytest.raises(ZeroDivisionError), client.teach(REQUEST, on=groups.address) as lesson:
        add_a_group(lesson, "Editors")
        raise ZeroDivisionError
    assert_nothing_stored(client, groups)


def test_a_lesson_with_a_step_that_cannot_be_taken(client, site):
    groups = site(Groups(button="Delete"))
    with pytest.raises(StepError, match="Save"), client.teach(REQUEST, on=impatient(groups)) as lesson:
        add_a_group(lesson, "Editors")
    assert groups.writes == []
    assert_nothing_stored(client, groups)


@pytest.mark.parametrize("refusal", ["alert", "by the field"])
def test_a_lesson_that_the_app_refused(client, site, refusal):
    groups = site(Groups(refusal=refusal))
    groups.groups["Editors"] = ""
    with client.teach(REQUEST, on=impatient(groups)) as lesson:
        add_a_group(lesson, "Editors")
    assert lesson.skill is None
    assert "already exists" in lesson.reason
    assert_nothing_stored(client, groups)


def test_a_lesson_that_ends_on_an_error_page(client, site):
    groups = site(Groups(after_saving="redirect to 502"))
    with client.teach(REQUEST, on=impatient(groups)) as lesson:
        add_a_group(lesson, "Editors")
    assert lesson.skill is None
    assert_nothing_stored(client, groups)


@pytest.mark.parametrize("verify", [lambda _: False, lambda _: 1 / 0], ids=["says no", "raises"])
def test_a_lesson_that_the_verify_hook_does_not_pass(client, site, verify):
    groups = site(Groups())
    with client.teach(REQUEST, on=Target(groups.address, verify=verify, timeout=1.5)) as lesson:
        add_a_group(lesson, "Editors")
    assert lesson.skill is None
    assert_nothing_stored(client, groups)
