"""Text that is on a screen by chance is neither a value nor a sign that a step worked."""

import pytest

from skillstream.schemas.action import Action
from skillstream.schemas.locator import Locator
from skillstream.schemas.screen import Element, Screen
from skillstream.skills.compiler.expecting import Known, effect_of
from skillstream.skills.screens.checking import Sent
from skillstream.skills.screens.locating import Found, Missing
from skillstream.skills.screens.reading import locate_value
from skillstream.skills.screens.view import View


def view(*parts):
    return View(Screen("file:///", "", tuple(Element(role, ref, -1, name) for ref, (role, name) in enumerate(parts))))


@pytest.mark.parametrize("role", ["generic", "img"])
def test_a_tooltip_is_not_read_for_a_value_that_has_not_come(role):
    total, label, handle = Locator("text", "Total"), ("text", "Total"), (role, "Collapse")
    assert isinstance(locate_value(total, view(label, handle), {}), Missing)
    assert locate_value(total, view(label, ("text", "12"), handle), {}) == Found(1)
    assert locate_value(Locator(role, "Total"), view(label, handle), {}) == Found(1)


@pytest.mark.parametrize(("gone", "marks"), [("now", []), ("2 minutes ago", []), ("Draft", ["Draft"])])
def test_an_age_that_goes_is_no_sign_of_a_commit(gone, marks):
    sent = Sent(Action("click"), view(("button", "Go"), ("text", gone)), 0)
    effect = effect_of(sent, view(("button", "Go")), Known({}), commit=True, marked=True, signs_in=False)
    assert [mark.text for mark in effect.marks] == marks
