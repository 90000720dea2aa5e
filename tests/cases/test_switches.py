"""A step says what must become true, so a switch that is already on is not flipped."""

import pytest

from tests.apps.settings import Settings
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays


@pytest.mark.parametrize("taught_by", ["check", "click"])
@pytest.mark.parametrize("control", ["switch", "checkbox"])
def test_a_switch_that_is_already_on_stays_on(client, site, control, taught_by):
    settings = site(Settings(control=control))
    with learning(client, settings, "Turn wifi on") as lesson:
        getattr(lesson, taught_by)("Wi-Fi")
    assert_replays(client, settings, "Turn wifi on", ("switch", "Wi-Fi", "true"))
    assert_replays(client, settings, "Turn wifi on")


def test_a_box_in_a_form_that_is_already_ticked_stays_ticked(client, site):
    settings = site(Settings(control="form"))
    with learning(client, settings, "Turn wifi on") as lesson:
        lesson.check("Wi-Fi")
        lesson.click("Save")
    settings.switches["Wi-Fi"] = True
    result = client.run("Turn wifi on", on=settings.address)
    assert result.ok, result.reason
    assert settings.switches == {"Bluetooth": False, "Wi-Fi": True, "Location": True}
