"""A control is found in a frame, a shadow root or another tab."""

import pytest

from skillstream import Target
from tests.apps.portal import Portal
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays


@pytest.mark.parametrize("place", ["frame", "frame from another site", "shadow root", "new tab", "pop-up window"])
def test_a_form_outside_the_pages_own_document_is_replayed(client, site, place):
    portal = site(Portal(place=place))
    origins = (portal.other_site,) if place == "frame from another site" else ()
    with learning(client, portal, 'Leave the comment "Very good"', origins, comment="Very good") as lesson:
        if place in ("new tab", "pop-up window"):
            lesson.click("Give feedback")
        lesson.type("Comment", "Very good")
        lesson.click("Send")
    target = Target(portal.address, origins=origins)
    for comment in ("Too slow", "Better now"):
        assert_replays(client, portal, f'Leave the comment "{comment}"', ("comment", comment), on=target)
