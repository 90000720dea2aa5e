"""Works out the one call to the phone that carries out an action."""

from collections.abc import Iterator

from uiautomator2._selector import Selector

from skillstream.devices.android.dump import Box, Node
from skillstream.devices.android.reading import Reading
from skillstream.errors import NotSent, StepError
from skillstream.schemas.action import Action
from skillstream.skills.screens.view import View

Call = tuple[str, *tuple[object, ...]]

BACK: Call = ("pressKeyCode", 4)
_KEYS = {
    "home": 3, "back": 4, "escape": 4, "arrowup": 19, "arrowdown": 20, "arrowleft": 21, "arrowright": 22, "tab": 61,
    "enter": 66, "backspace": 67, "menu": 82, "search": 84,
}  # fmt: skip
_LONG_PRESS_MS = 800
_DRAG_STEPS, _FLICK_STEPS = 60, 15
"""Of 5 ms each. A slow drag does not fling a list past rows that were never seen."""
_STROKES = {
    "up": (0.5, 0.75, 0.5, 0.25),
    "down": (0.5, 0.25, 0.5, 0.75),
    "left": (0.85, 0.5, 0.15, 0.5),
    "right": (0.15, 0.5, 0.85, 0.5),
}
"""Clear of the edges, where a swipe is the system's."""
_SPOTS = [(across, down) for down in (0.5, 0.2, 0.8) for across in (0.5, 0.25, 0.75, 0.08, 0.92)]
_KIND = {"className": "class", "packageName": "package", "resourceId": "resource-id"}
_WORDS = {"text": "text", "description": "content-desc"}
"""A selector's names for a dump's attributes."""
_ENDS = {"min": "0", "minimum": "0", "max": "100", "maximum": "100"}


class UnderKeyboard(NotSent):
    """Closing the keyboard would clear the way."""


def call_for(action: Action, reading: Reading, index: int | None) -> Call | None:
    """None if there is nothing to do."""
    match action.verb:
        case "back":
            return BACK
        case "press" if action.text.lower() in _KEYS:
            if index is not None and not reading.screen.elements[index].focused:
                raise NotSent("A key goes to the field that has the focus. Click this one first.")
            return "pressKeyCode", _KEYS[action.text.lower()]
        case "press":
            raise StepError(f'A phone has no key "{action.text}". It has: {", ".join(_KEYS)}.')
        case "scroll":
            return _scroll(action.text, reading, index) if action.text else None
        case "swipe" if action.text in _STROKES:
            if reading.windows.keyboard:
                raise UnderKeyboard("The keyboard is in the way.")
            window = [reading.windows.base, *reading.windows.layers][-1] if index is None else reading.nodes[index]
            return _stroke(window.box, action.text, _FLICK_STEPS) if window else None
        case "click" if index is not None and action.text != "double":
            return _tap(reading, index, long=bool(action.text))
        case "check" if index is not None:
            return None if reading.screen.elements[index].checked == action.on else _tap(reading, index, long=False)
        case "type" if index is not None and reading.screen.elements[index].role == "slider":
            return _slide(action.text, reading, index)
        case "type" if index is not None and reading.screen.elements[index].role != "combobox":
            # Unlike the library's send_keys, this needs neither the clipboard nor a keyboard of its own.
            return "setText", selector(reading, index), action.text
    wanted = f"{action.verb} {action.text}".strip()
    raise StepError(
        f'A phone cannot "{wanted}". Click, long-press, type, check, scroll or swipe up, down, left, right.'
    )


def selector(reading: Reading, index: int) -> object:
    node = reading.nodes[index]
    wanted, twins = _described(reading, node, _KIND)
    return Selector(**wanted, instance=sum(each.number < node.number for each in twins))


def _described(reading: Reading, node: Node, names: dict[str, str]) -> tuple[dict[str, str], list[Node]]:
    """A selector's fields for the view, and all the views that have them."""
    wanted, windows = {name: value for name, key in names.items() if (value := node.get(key))}, reading.windows
    shown = (each for window in (windows.base, *windows.layers) if window for each in window.walk())
    return wanted, [each for each in shown if all(each.get(names[name]) == value for name, value in wanted.items())]


def _tap(reading: Reading, index: int, *, long: bool) -> Call:
    """A list can move after the last dump. So a row is tapped by its words, which the phone looks up as it taps."""
    spot = _spot(reading, index)
    if View(reading.screen).item(index) is not None:
        for node in reading.nodes[index].walk():
            said, middle = node.text + node.description, node.box.at(0.5, 0.5)
            # A dump shows dots for the characters that it cannot hold, and the phone would not find those.
            if said and ".." not in said and _is_clear(reading, index, middle):
                wanted, twins = _described(reading, node, _KIND | _WORDS)
                if len(twins) == 1:
                    return "longClick" if long else "click", Selector(**wanted)
    return ("click", *spot, _LONG_PRESS_MS) if long else ("click", *spot)


def _is_clear(reading: Reading, index: int, spot: tuple[int, int]) -> bool:
    keyboard = [reading.windows.keyboard.box] if reading.windows.keyboard else []
    covers = [*keyboard, *(cover for cover, _ in _covers(reading, index))]
    return reading.nodes[index].box.holds(*spot) and not any(cover.holds(*spot) for cover in covers)


def _scroll(direction: str, reading: Reading, index: int | None) -> Call | None:
    if reading.windows.keyboard:
        raise UnderKeyboard("The keyboard is in the way.")
    pane = View(reading.screen).scroller if index is None else index
    stroke = "up" if direction == "down" else "down"
    return None if pane is None else _stroke(reading.nodes[pane].box, stroke, _DRAG_STEPS)


def _stroke(box: Box, direction: str, steps: int) -> Call:
    shares = _STROKES[direction]
    return "swipe", *box.at(*shares[:2]), *box.at(*shares[2:]), steps


def _slide(text: str, reading: Reading, index: int) -> Call:
    """A dump does not tell a slider's range, so it is set by the share of its length."""
    percent = _ENDS.get(text.lower(), text.rstrip("% "))
    if not (percent.isdecimal() and int(percent) <= 100):
        raise StepError(f'A slider takes "min", "max" or a percentage, not "{text}".')
    x, y = _spot(reading, index)
    return "swipe", x, y, reading.nodes[index].box.at(int(percent) / 100, 0)[0], y, _DRAG_STEPS


def _spot(reading: Reading, index: int) -> tuple[int, int]:
    """A point at which a tap reaches the element, and nothing in or over it."""
    box, keyboard = reading.nodes[index].box, reading.windows.keyboard
    covers = list(_covers(reading, index))
    spots = (box.at(*shares) for shares in _SPOTS if box.width > 0 and box.height > 0)
    free = [spot for spot in spots if not any(cover.holds(*spot) for cover, _ in covers)]
    for spot in free:
        if not (keyboard and keyboard.box.holds(*spot)):
            return spot
    if free:
        raise UnderKeyboard("The keyboard covers it.")
    raise NotSent("Something covers it.", next((ref for cover, ref in covers if cover.holds(*box.at(0.5, 0.5))), None))


def _covers(reading: Reading, index: int) -> Iterator[tuple[Box, int | None]]:
    """What is drawn after the element and would take a tap, with its ref if it floats."""
    yield from ((bar.box, None) for bar in reading.windows.bars)
    own = reading.nodes[index]
    for element, node in zip(reading.screen.elements[index + 1 :], reading.nodes[index + 1 :], strict=True):
        if element.floating or (node.clickable and node is not own and not element.scrolls and element.kind != "toast"):
            yield node.box, element.ref if element.floating else None
