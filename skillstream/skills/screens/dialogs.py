"""What lies in the way of a step, and how to clear it without agreeing to anything."""

from skillstream.skills.screens.locating import leads_away
from skillstream.skills.screens.view import View
from skillstream.skills.text.vocabulary import DISMISSALS, INTERRUPTS, plain

_ANSWERS = frozenset({"reject", "reject all", "decline", "decline all", "skip", "ablehnen", "alle ablehnen", "拒绝"})


def obstacle(view: View, index: int, cover: int | None) -> int | None:
    """The dialog or banner that keeps the element from being used. `cover` is the ref of one that the device met."""
    for layer in (view.modal, None if cover is None else view.by_ref(cover)):
        if layer is not None and index not in view.inside(layer):
            return layer
    return None


def dismissal(view: View, layer: int) -> int | None:
    """The control that closes the layer, if one does so without consent, purchase or deletion."""
    for index in view.inside(layer):
        if view[index].clears:
            return index
    layers = [layer]
    if not any(view.is_control(index) and view[index].name for index in view.inside(layer)):
        # A bare backdrop: its dialog floats beside it.
        layers = [i for i, element in enumerate(view.elements) if element.floating and element.role != "navigation"]
    for each in layers:
        inside = view.inside(each)
        controls = {plain(view[i].name): i for i in inside if view.is_control(i) and not leads_away(view, i)}
        decides = len(controls) > 1 and not INTERRUPTS.search(" ".join(view[i].name for i in inside))
        for label in DISMISSALS:
            if label in controls and not view[controls[label]].disabled and not (decides and label in _ANSWERS):
                return controls[label]
    return None


def summary(view: View, layer: int) -> str:
    return " ".join(dict.fromkeys(view[i].name for i in view.inside(layer) if view[i].name))[:120] or "An overlay"
