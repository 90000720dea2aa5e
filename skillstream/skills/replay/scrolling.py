"""Searches a list of which a screen holds only the part in view, as a phone's does."""

from collections.abc import Sequence

from skillstream.schemas.action import Action
from skillstream.skills.screens.checking import Sent
from skillstream.skills.screens.view import View

MAX_SCROLLS = 240
"""For one step. A feed may have no end."""


def next_scroll(done: Sequence[Sent], view: View) -> Sent | None:
    """Down until nothing new comes, then up until nothing does. None once all has been seen."""
    if view.scroller is None or len(done) >= MAX_SCROLLS:
        return None
    direction = done[-1].action.text if done else "down"
    if done and done[-1].before.content == view.content:
        if direction == "up":
            return None
        direction = "up"
    return Sent(Action("scroll", direction), view, None)


def may_hide_twin(scroll: Sent, index: int) -> bool:
    """Whether the element's row is the last in view that way. In a sorted list, a namesake would be the next."""
    view, item = scroll.before, scroll.before.item(index)
    if item is None:
        return False
    rows = [each for each in view.inside(view[item].parent) if view[each].parent == view[item].parent]
    return item == rows[-1 if scroll.action.text == "down" else 0]
