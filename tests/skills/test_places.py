"""How a page is known when it shares its address with the one before it."""

from skillstream.schemas.screen import Element, Screen
from skillstream.skills.compiler.expecting import Known, place_of
from skillstream.skills.screens.checking import is_at
from skillstream.skills.screens.view import View

QUESTION = "Are you sure you want to delete the selected groups?"


def page(heading: str, lead: str) -> View:
    return View(Screen("http://app/groups/", elements=(Element("heading", name=heading), Element("text", name=lead))))


LIST = page("Groups", "These are all of the groups that you may change.")


def test_a_page_whose_heading_was_reworded_is_known_by_the_sentence_under_it():
    place = place_of(page("Are you sure?", QUESTION), LIST, Known({}))
    assert is_at(place, page("Delete multiple objects", QUESTION), {})
    assert not is_at(place, page("Archive", "Are you sure you want to archive the selected groups?"), {})


def test_a_sentence_that_the_page_before_had_too_is_no_sign():
    place = place_of(page("Are you sure?", LIST.leads["Groups"]), LIST, Known({}))
    assert not is_at(place, LIST, {})
