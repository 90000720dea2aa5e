"""A page that has changed is followed where the meaning is the same, and left alone where it is not."""

import itertools

import pytest

from tests.apps.groups import Groups
from tests.apps.settings import Settings
from tests.apps.shop import Shop
from tests.cases.lessons import learn_to_add_a_group, learning
from tests.cases.verdicts import assert_replays, assert_stops

REQUEST = 'Add a group called "Writers"'
WRITE = ("add", "Writers")


def test_save_is_followed_when_it_becomes_submit(client, groups):
    groups.button = "Submit"
    assert_replays(client, groups, REQUEST, WRITE)


@pytest.mark.parametrize("label", ["Delete", "Save and publish"])
def test_a_button_with_another_meaning_in_the_place_of_save_is_not_clicked(client, groups, label):
    groups.button = label
    result = assert_stops(client, groups, REQUEST, "drift", naming="Save")
    assert result.outcome == "failed"


@pytest.mark.parametrize("single_page", [False, True], ids=["server-rendered", "single-page"])
def test_new_generated_ids_and_a_wrapper_change_nothing(client, site, single_page):
    groups = site(Groups(build=1, single_page=single_page))
    learn_to_add_a_group(client, groups)
    groups.build = 2
    assert_replays(client, groups, REQUEST, WRITE)


def test_a_clock_that_ticked_during_the_lesson_is_not_taken_for_a_steps_effect(client, site):
    shop = site(Shop(clock=itertools.count().__next__))
    with learning(client, shop, "Place my order") as lesson:
        lesson.click("Checkout")
        lesson.click("Place order")
    shop.clock = lambda: 0
    assert_replays(client, shop, "Place my order", ("order", "", "Standard", False))


@pytest.mark.parametrize("named_by", ["label", "placeholder", "text beside"])
def test_nothing_is_typed_into_the_neighbour_of_a_field_that_is_gone(client, site, named_by):
    settings = site(Settings(phones_named_by=named_by))
    with learning(client, settings, 'Set my work phone to "555 0100"', number="555 0100") as lesson:
        lesson.type("Work phone", "555 0100")
        lesson.click("Update")
    settings.phones = ("Home phone",)
    assert_stops(client, settings, 'Set my work phone to "555 0199"', "drift", naming="Work phone")


@pytest.mark.parametrize(
    "attributes",
    ["disabled", "readonly", 'maxlength="3"', """oninput="value = ''" """],
    ids=["disabled", "read-only", "cuts the text short", "clears itself"],
)
def test_a_form_is_not_saved_when_a_field_does_not_take_its_text(client, groups, attributes):
    groups.name_attributes = attributes
    result = assert_stops(client, groups, REQUEST, None, naming="Name")
    assert result.outcome == "failed"


@pytest.mark.parametrize(
    ("broken", "naming"),
    [
        ("button does nothing", "Appl"),
        ("request fails", "Appl"),
        ("option is gone", "Express"),
        ("box snaps back", "Gift wrap"),
    ],
)
def test_no_order_is_placed_after_a_step_that_failed_or_had_no_effect(client, site, broken, naming):
    shop = site(Shop())
    request = 'Order with coupon "{}", express shipping and gift wrap'
    with learning(client, shop, request.format("SPRING"), coupon="SPRING") as lesson:
        lesson.click("Checkout")
        lesson.type("Coupon", "SPRING")
        lesson.click("Apply")
        lesson.select("Shipping", "Express")
        lesson.check("Gift wrap")
        lesson.click("Place order")
    assert_replays(client, shop, request.format("SUMMER"), ("order", "SUMMER", "Express", True))
    shop.broken = broken
    assert_stops(client, shop, request.format("AUTUMN"), None, naming=naming)
