"""The field that each item of a list has, found by its number among its fellows."""

from msgspec.structs import replace

from skillstream.schemas.locator import Locator
from skillstream.skills.screens.locating import Found, Missing
from skillstream.skills.screens.view import View
from skillstream.skills.text.template import escape
from skillstream.skills.text.vocabulary import plain


def fellows(view: View, locator: Locator) -> list[int]:
    """The elements that are alike but for their row: a form's "Count" fields, one on each line."""
    return [
        index
        for index, element in enumerate(view.elements)
        if element.role == locator.role and plain(element.column) == plain(locator.column)
        if element.column or plain(escape(view.label(index))) == plain(locator.label)
    ]


def by_turn(view: View, index: int, number: int) -> Locator | None:
    """A locator for the field of a list's item, if there is such a field for each, found by its number."""
    element = view[index]
    locator = Locator(element.role, "" if element.column else escape(view.label(index)), column=element.column)
    alike = fellows(view, locator)
    if not view.is_input(index) or len(alike) < 2:
        return None
    return replace(locator, nth=alike.index(index) - (number - 1), blank=element.value)


def locate_turn(locator: Locator, view: View, turn: int) -> Found | Missing:
    assert locator.nth is not None
    alike, at, name = fellows(view, locator), locator.nth + turn, locator.label or locator.column
    if at >= len(alike):
        return Missing("drift", f'There is no "{name}" field for item {turn + 1}.')
    if view[alike[at]].value != locator.blank:
        return Missing("drift", f'The "{name}" field for item {turn + 1} is in use already.')
    return Found(alike[at])
