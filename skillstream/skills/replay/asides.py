"""Actions that replay takes by itself to reach a step's element. None of them changes data."""

from dataclasses import replace

from skillstream.schemas.action import Action
from skillstream.schemas.outcome import Deviation
from skillstream.schemas.skill import State
from skillstream.skills.replay.decisions import Act, Progress, Stop
from skillstream.skills.replay.scrolling import may_hide_twin, next_scroll
from skillstream.skills.screens.checking import Sent, acted_on
from skillstream.skills.screens.dialogs import dismissal, summary
from skillstream.skills.screens.pickers import calendar, month_of
from skillstream.skills.screens.view import View
from skillstream.skills.text.lists import picking_holes
from skillstream.skills.text.template import fill

MAX_DIALOGS = 5
"""Dialogs cleared in one run. An app that keeps showing them is not in a state to be worked in."""
MAX_ASIDES = 240
"""Scrolls, or months of a calendar, for one step."""
_IDLE_SCROLLS = 10
"""Scrolls in a row that bring nothing new. A batch of a list is seldom taller than that many screens."""


def clear(state: State, progress: Progress, view: View, index: int, *, commit: bool = False) -> Act | None:
    """A click that clears a dialog, unless it was sent already and the dialog is still on its way out."""
    click = (view.screen.page, view[index].ref)
    if click in progress.cleared or len(progress.cleared) >= MAX_DIALOGS:
        return None
    then = replace(progress, cleared=(*progress.cleared, click), cover=None)
    return Act(state, Action("click"), index, commit, then, aside=True)


def get_past(state: State, progress: Progress, view: View, layer: int, *, healing: bool) -> Act | Stop:
    """Dismiss a dialog or banner that the skill does not know."""
    index = dismissal(view, layer) if healing else None
    if index is not None and (clearing := clear(state, progress, view, index)):
        detail = f'Cleared "{summary(view, layer)}" with "{view.label(index)}"'
        return replace(clearing, deviation=Deviation("moderate", state.name, detail))
    locator = state.step.locator if state.step else None
    wanted = f'"{fill(locator.label, progress.values)}"' if locator else "the page"
    return Stop(state, "blocked", f'"{summary(view, layer)}" covers {wanted}, and has no safe way to close it.')


def scroll_on(state: State, progress: Progress, view: View) -> Act | None:
    """A list that grows as it is scrolled is scrolled until the element is there, or the list has ended."""
    scrolls = progress.asides
    idle = sum(each.before.content == view.content for each in scrolls[-_IDLE_SCROLLS:])
    if not scrolls or scrolls[0].action.verb != "scroll" or idle == _IDLE_SCROLLS or len(scrolls) >= MAX_ASIDES:
        return None
    return _aside(state, progress, Sent(scrolls[0].action, view, acted_on(scrolls[0], view)))


def seek(state: State, progress: Progress, view: View, found: int | None) -> Act | None:
    """Scroll a screen that holds only what is in view: to the step's element, or just past a row that was named."""
    locator = state.step.locator if state.step else None
    scroll = next_scroll(progress.sought, view)
    if not (locator and scroll) or locator.layered != (view.modal is not None) or locator.app != view.screen.app:
        return None
    if found is not None and not (picking_holes(locator) and may_hide_twin(scroll, found)):
        return None
    return Act(state, scroll.action, None, False, replace(progress, sought=(*progress.sought, scroll)), aside=True)


def turn_to_month(state: State, progress: Progress, view: View) -> Act | Stop | None:
    """Page the calendar towards the month of the state's date. None once it is there."""
    day, shown = progress.values[state.month], calendar(view)
    if shown is None:
        return Stop(state, "drift", "There is no calendar on the screen.")
    month, earlier, later = shown
    if month == month_of(day):
        return None
    visited = [(calendar(each.before) or (0,))[0] for each in progress.asides]
    control = later if month < month_of(day) else earlier
    if control < 0 or month in visited or len(visited) >= MAX_ASIDES:
        return Stop(state, "not_found", f"The calendar does not go to {day[:7]}.")
    return _aside(state, progress, Sent(Action("click"), view, control))


def _aside(state: State, progress: Progress, sent: Sent) -> Act:
    return Act(state, sent.action, sent.index, False, replace(progress, asides=(*progress.asides, sent)), aside=True)
