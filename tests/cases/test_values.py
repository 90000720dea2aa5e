"""What the request says is what the app stores, and what the app shows is what the run answers."""

import pytest

from tests.apps.contacts import Contacts
from tests.apps.groups import Groups
from tests.apps.shop import Shop
from tests.cases.lessons import add_a_group, learn_to_set_a_note, learning
from tests.cases.verdicts import assert_replays

AWKWARD = {
    "quotes and markup": 'O\'Brien "Jr" <b>&',
    "Chinese": "张伟",
    "emoji": "🎉 crew 👩‍💻",
    "substitutions": r"$1 \1 {x}",
    "formula": "=SUM(A1:A9)",
}
TWO_SLOTS = 'Add a group called "{}" with description "{}"'


@pytest.mark.parametrize("editor", ["input", "textarea", "rich text"])
def test_a_field_that_holds_text_ends_with_only_the_new_text(client, site, editor):
    contacts = site(Contacts(editor=editor))
    learn_to_set_a_note(client, contacts)
    assert contacts.people[15].note
    assert_replays(client, contacts, 'Set the note of "Eva Novak" to "Back"', ("note", "Eva Novak", "Back"))


@pytest.mark.parametrize("value", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_value_is_typed_exactly_and_names_its_row(client, site, value):
    contacts = site(Contacts())
    learn_to_set_a_note(client, contacts)
    assert_replays(client, contacts, f'Set the note of "Bo Chen" to "{value}"', ("note", "Bo Chen", value))

    contacts.reset()
    contacts.people[13].name = value
    assert_replays(client, contacts, f'Set the note of "{value}" to "Found"', ("note", value, "Found"))


@pytest.mark.parametrize("value", AWKWARD.values(), ids=AWKWARD)
def test_a_skill_can_be_learned_from_an_awkward_value(client, site, value):
    groups = site(Groups())
    with learning(client, groups, f'Add a group called "{value}"', name=value) as lesson:
        add_a_group(lesson, value)
    assert_replays(client, groups, 'Add a group called "Writers"', ("add", "Writers"))


def test_a_value_that_equals_a_label_is_only_typed(client, groups):
    for name in ("Save", "Cancel", "Description", "New group"):
        groups.reset()
        assert_replays(client, groups, f'Add a group called "{name}"', ("add", name))


@pytest.mark.parametrize("name", ["Save", "Name", "New"])
def test_a_label_that_holds_the_taught_value_stays_literal(client, site, name):
    groups = site(Groups())
    with learning(client, groups, f'Add a group called "{name}"', name=name) as lesson:
        add_a_group(lesson, name)
    assert_replays(client, groups, 'Add a group called "Cancel"', ("add", "Cancel"))


def test_slots_stay_apart_when_their_values_are_equal_or_swapped(client, site):
    groups = site(Groups())
    with learning(client, groups, TWO_SLOTS.format("Ann", "Ann and friends")) as lesson:
        add_a_group(lesson, "Ann", "Ann and friends")
    for values in [("Bo", "Bo"), ("Ann and friends", "Ann"), ("Eva", "Ann")]:
        assert_replays(client, groups, TWO_SLOTS.format(*values), ("add", *values))


def test_slots_that_were_taught_with_one_value_stay_apart_or_are_refused(client, site):
    groups = site(Groups())
    slots = {"name": "Ann", "description": "Ann"}
    with client.teach(TWO_SLOTS.format("Ann", "Ann"), on=groups.address, slots=slots) as lesson:
        add_a_group(lesson, "Ann", "Ann")
    groups.reset()
    result = client.run(TWO_SLOTS.format("Bo", "Night shift"), on=groups.address)
    assert result.ok == (lesson.skill is not None), result.reason
    assert groups.writes == ([("add", "Bo", "Night shift")] if result.ok else [])


def test_a_note_that_equals_another_persons_name_goes_to_the_named_row(client, site):
    contacts = site(Contacts())
    learn_to_set_a_note(client, contacts)
    assert_replays(client, contacts, 'Set the note of "Bo Chen" to "Ann Lee"', ("note", "Bo Chen", "Ann Lee"))


@pytest.mark.parametrize("place", ["table", "definition list", "spans"])
def test_a_price_is_read_anew_on_each_run(client, site, place):
    shop = site(Shop() if place == "table" else Shop(price_in=place))
    with learning(client, shop, 'What is the price of "Kettle"?', product="Kettle") as lesson:
        if place == "table":
            taught = lesson.read("Price", near="Kettle")
        else:
            lesson.click("Kettle")
            taught = lesson.read("Price")
    assert taught == "$24.00"
    shop.prices["Kettle"] = "$1,019.99"
    assert assert_replays(client, shop, 'What is the price of "Kettle"?').answer == "$1,019.99"
    assert assert_replays(client, shop, 'What is the price of "Blender"?').answer == "$58.90"
