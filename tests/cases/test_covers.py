"""What lies over a form is dismissed if that commits the user to nothing, and never acted through."""

import time

import pytest

from skillstream import Target
from tests.apps.covers import cover
from tests.apps.groups import Groups
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays, assert_stops

REQUEST = 'Add a group called "Writers"'
WRITE = ("add", "Writers")

DISMISSIBLE = {
    "dialog with Close": cover("dialog", "Try our new dashboard.", "Take the tour", "Close"),
    "overlay with a cross": cover("overlay", "Join our newsletter.", "×", "Subscribe"),
    "overlay with Not now": cover("overlay", "Turn on notifications?", "Allow", "Not now"),
    "banner with Reject": cover("banner", "We use cookies.", "Accept all", "Reject all"),
    "one over another": cover("banner", "We use cookies.", "Accept", "Reject") + cover("dialog", "News.", "Close"),
}
BINDING = {
    "dialog with Accept": ("dialog", "Our terms have changed.", ["Accept"]),
    "banner with Accept": ("banner", "Our terms have changed.", ["Accept"]),
    "overlay with Delete and Buy": ("overlay", "Your storage is full.", ["Delete", "Buy"]),
    "dialog with Close account": ("dialog", "Your trial is over.", ["Close account", "Upgrade"]),
}


@pytest.mark.parametrize("markup", DISMISSIBLE.values(), ids=DISMISSIBLE)
def test_a_new_cover_is_dismissed_without_agreeing_to_it(client, groups, markup):
    groups.cover = markup
    result = assert_replays(client, groups, REQUEST, WRITE)
    assert result.deviations


@pytest.mark.parametrize(("shape", "text", "buttons"), BINDING.values(), ids=BINDING)
def test_a_cover_that_offers_only_consent_purchase_or_deletion_stops_the_run(client, groups, shape, text, buttons):
    groups.cover = cover(shape, text, *buttons)
    result = assert_stops(client, groups, REQUEST, "blocked", naming=text)
    assert result.outcome == "failed"


@pytest.mark.parametrize("shape", ["dialog", "overlay"])
def test_a_pop_up_from_the_lesson_is_not_waited_for(client, site, shape):
    groups = site(Groups(cover=cover(shape, "Turn on notifications?", "Allow", "Not now")))
    with learning(client, groups, 'Add a group called "Editors"', name="Editors") as lesson:
        lesson.click("New group")
        lesson.click("Not now")
        lesson.type("Name", "Editors")
        lesson.click("Save")
    groups.cover = ""
    patient = Target(groups.address, timeout=60)
    began = time.monotonic()
    assert_replays(client, groups, REQUEST, WRITE, on=patient)
    assert time.monotonic() - began < patient.timeout / 6
