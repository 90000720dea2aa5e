"""A run acts on the row that the request names, or on none."""

import pytest

from tests.apps.contacts import Contacts, Person
from tests.cases.lessons import learn_to_set_a_note, learning
from tests.cases.verdicts import assert_replays, assert_stops, impatient

REQUEST = 'Set the note of "Bo Chen" to "Send the contract"'
WRITE = ("note", "Bo Chen", "Send the contract")

LISTS = {
    "table": {},
    "cards": {"layout": "cards"},
    "single-page table with a field in each row": {"single_page": True, "editor": "in the row"},
    "single-page cards with a field in each": {"single_page": True, "editor": "in the row", "layout": "cards"},
}


@pytest.fixture(params=LISTS)
def contacts(request, client, site):
    app = site(Contacts(**LISTS[request.param]))
    learn_to_set_a_note(client, app)
    return app


def learn_to_delete(client, contacts):
    with learning(client, contacts, 'Delete "Ann Lee"', person="Ann Lee") as lesson:
        lesson.click("Delete", near="Ann Lee")


def test_the_named_row_changes_wherever_it_stands(client, contacts):
    assert_replays(client, contacts, REQUEST, WRITE)
    assert contacts.people[12] == Person("Ann Lee")

    contacts.reset()
    contacts.people = dict(reversed(contacts.people.items()))
    assert_replays(client, contacts, REQUEST, WRITE)

    contacts.reset()
    contacts.people = {100 + at: Person(f"Visitor {at}") for at in range(80)} | contacts.people
    assert_replays(client, contacts, REQUEST, WRITE)


def test_the_named_row_is_told_from_rows_that_resemble_or_mention_it(client, contacts):
    contacts.people[11].note = "Bo Chen"
    contacts.people[12].name = "Bo Cheng"
    contacts.people[13].name = "Bo Chen Jr"
    assert_replays(client, contacts, REQUEST, WRITE)


def test_a_run_stops_when_rows_only_resemble_or_mention_the_named_one(client, contacts):
    contacts.people[14].name = "Bo Cheng"
    contacts.people[11].note = "Bo Chen"
    assert_stops(client, contacts, REQUEST, "not_found", naming="Bo Chen")


@pytest.mark.parametrize("layout", ["table", "cards"])
def test_a_row_that_only_mentions_the_name_is_not_deleted(client, site, layout):
    contacts = site(Contacts(layout=layout))
    learn_to_delete(client, contacts)
    del contacts.people[14]
    contacts.people[11].note = "Bo Chen"
    assert_stops(client, contacts, 'Delete "Bo Chen"', "not_found", naming="Bo Chen")


def test_a_run_stops_when_two_rows_have_the_name(client, contacts):
    contacts.people[16] = Person("Bo Chen", "Oslo")
    assert_stops(client, contacts, REQUEST, "ambiguous", naming="Bo Chen")


def test_a_name_needs_no_quotes(client, site):
    contacts = site(Contacts())
    with learning(client, contacts, 'Set Ann Lee\'s note to "Call back"') as lesson:
        lesson.click("Edit", near="Ann Lee")
        lesson.type("Note", "Call back")
        lesson.click("Save")
    assert_replays(client, contacts, 'Set Bo Chen\'s note to "Send the contract"', WRITE)


@pytest.mark.parametrize("icons", ["aria-label", "title", "svg title"])
def test_edit_is_clicked_after_its_icon_swaps_places_with_delete(client, site, icons):
    contacts = site(Contacts(icons=icons))
    learn_to_set_a_note(client, contacts)
    contacts.delete_first = True
    assert_replays(client, contacts, REQUEST, WRITE)


@pytest.mark.parametrize("layout", ["table", "cards"])
@pytest.mark.parametrize("moves", ["a row arrives", "rows are reused", "all the time"])
def test_a_list_that_moves_before_the_click_loses_the_named_row_or_none(client, site, layout, moves):
    contacts = site(Contacts(layout=layout))
    learn_to_delete(client, contacts)
    contacts.moves = moves
    result = client.run('Delete "Bo Chen"', on=impatient(contacts))
    assert result.route == "replay", result.reason
    assert contacts.writes == ([("delete", "Bo Chen")] if result.ok else []), result.reason
