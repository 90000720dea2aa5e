"""Says what a window's views are in a screen's terms: their roles, their names, and which are rows."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from skillstream.devices.android.dump import Node
from skillstream.schemas.screen import HIDDEN_VALUE

_LISTS = ("RecyclerView", "ListView", "GridView")
_FIELDS = ("EditText", "AutoCompleteTextView")
_TOGGLES = {"CheckBox": "checkbox", "RadioButton": "radio", "CheckedTextView": "button"}
"""Choosing a `CheckedTextView` closes its list, so it must be tapped even when it is checked already."""
_TITLES = frozenset({"action_bar_title", "collapsing_toolbar", "toolbar_title", "alertTitle"})
_TITLE_BAND = 0.15
"""Of a window's height: the status bar and an app bar."""
_MAX_TABS = 6
_DAY = re.compile(r"\d\d? (\w+ \d{4})")


@dataclass
class Widget:
    node: Node
    role: str
    name: str = ""
    children: list["Widget"] = field(default_factory=list)
    traits: dict[str, Any] = field(default_factory=dict)
    """Further fields of its `Element`."""
    named_by: str = ""
    """The id of the view that gave it its name."""

    def walk(self) -> Iterator["Widget"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Translator:
    """`spellings` gives the true text for one that a dump garbles, as it does emoji."""

    def __init__(self, window: Node, spellings: Mapping[str, str], *, titled: bool) -> None:
        self._spellings = spellings
        self._title = _title_of(window, anywhere=titled)
        self.widgets = self._translate(window)

    def _translate(self, node: Node, *, listed: bool = False, tab: bool = False) -> list[Widget]:
        is_list = node.kind.endswith(_LISTS)
        tabs = not is_list and _are_tabs(node.children)
        inner: list[Widget] = []
        for child in node.children:
            is_row = is_list or (node.has("scrollable") and child.clickable and bool(child.children))
            found = self._translate(child, listed=is_row, tab=tabs and (child.clickable or child.has("selected")))
            inner += [_row(child, found)] if is_row and found else found
        if node.kind.endswith(_FIELDS):
            return [self._field(node, inner)]
        if node.kind.endswith("SeekBar"):
            return [Widget(node, "slider", _tidy(node.description), inner, {"value": node.text})]
        if node.kind.endswith("Spinner"):
            chosen = next((each.name for each in inner), node.text)
            return [Widget(node, "combobox", _tidy(node.description), [], {"value": chosen, "clickable": True})]
        if node.clickable or tab or node.has("checkable") or node.kind.endswith("PickerTouchHelper"):
            return [self._control(node, inner, listed=listed, tab=tab)]
        if node.id == "day_picker_view_pager":
            return _month(node, inner)
        if name := self._said(node.text) or self._said(node.description):
            tone = "notice" if node.id == "snackbar_text" else "error" if "error" in node.id.lower() else ""
            role = "heading" if node is self._title or node.has("heading") else "text" if node.text else "img"
            inner = [Widget(node, role, name, traits={"tone": tone}), *(each for each in inner if each.name != name)]
        if is_list or len(inner) > 1:
            return [Widget(node, "list" if is_list else "generic", children=inner)]
        return inner

    def _field(self, node: Node, inner: list[Widget]) -> Widget:
        hint = _tidy(node.get("hint", "") or (node.text if node.has("showing-hint") else ""))
        value = "" if _tidy(node.text) == hint != "" else self._spellings.get(node.text, node.text)
        secret = node.has("password")
        label = next((each for each in inner if each.role == "text"), None)
        name = _tidy(node.description) or (label.name if label else hint)
        traits = {"value": HIDDEN_VALUE if secret and value else value, "secret": secret, "hint": hint * (hint != name)}
        role = "searchbox" if "search" in node.id else "textbox"
        return Widget(node, role, name, [each for each in inner if each is not label], traits)

    def _control(self, node: Node, inner: list[Widget], *, listed: bool, tab: bool) -> Widget:
        is_switch = node.kind.endswith(("Switch", "SwitchCompat", "ToggleButton"))  # their text is "ON" or "OFF"
        text, description = "" if is_switch else self._said(node.text), self._said(node.description)
        widget = Widget(node, "tab" if tab else "button", text or description, inner, {"clickable": True})
        if text and description.endswith(f": {text}"):
            # "Start time: 9:00 AM" opens a picker.
            widget.role, widget.name, widget.traits["value"] = "combobox", description.removesuffix(f": {text}"), text
        elif text and description != text:
            widget.traits["hint"] = description
        if node.has("checkable"):
            widget.role, widget.traits["checked"] = _TOGGLES.get(node.kind, "switch"), node.has("checked")
        elif tab:
            widget.traits["checked"] = node.has("selected")
        if not inner:
            return widget
        controls = sum(part.node.clickable for each in inner for part in each.walk())
        if controls > 1 and not listed:
            widget.role = "generic"  # a sheet or a card that only swallows taps
            return widget
        own = list(_own_parts(inner))
        toggles = [(part, among) for part, among in own if "checked" in part.traits]
        if len(toggles) == 1 and "checked" not in widget.traits:
            # A settings row takes the tap for its switch.
            part, among = toggles[0]
            widget.role, widget.traits["checked"] = part.role, part.traits["checked"]
            own = [pair for pair in own if pair[0] is not part or part.name]
            if not part.name:
                among.remove(part)
        named = sorted((pair for pair in own if pair[0].name), key=lambda pair: pair[0].role == "img")
        for part, among in named:
            if widget.name in ("", part.name):
                widget.name, widget.named_by = part.name, part.node.id
                among.remove(part)
                break
        return widget

    def _said(self, text: str) -> str:
        return text and _tidy(self._spellings.get(text, text))


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _own_parts(widgets: list[Widget]) -> Iterator[tuple[Widget, list[Widget]]]:
    """What a tap on their container also hits, each with the list that holds it."""
    for each in widgets:
        if not each.node.clickable and each.role not in ("list", "textbox", "searchbox", "slider"):
            yield each, widgets
            yield from _own_parts(each.children)


def _row(node: Node, found: list[Widget]) -> Widget:
    bare = len(found) == 1 and found[0].role == "generic" and not found[0].traits
    row = Widget(node, "listitem", children=found[0].children if bare else found)
    names = [each for each in row.walk() if each.name]
    name = next((each for each in names if each.node.text or each.named_by), names[0] if names else None)
    for each in row.walk():
        if name and not each.name and "checked" in each.traits:
            each.name = name.name
    return row


def _are_tabs(nodes: list[Node]) -> bool:
    """The chosen tab is often not clickable."""
    if not 1 < len(nodes) <= _MAX_TABS:
        return False
    chosen = [each for each in nodes if each.has("selected")]
    return len(chosen) == 1 and all(each.clickable for each in nodes if each is not chosen[0])


def _month(pager: Node, inner: list[Widget]) -> list[Widget]:
    """A date picker paints its month's name, and tells it only in the descriptions of the days."""
    days = [part for each in inner for part in each.walk() if part.name]
    month = _DAY.fullmatch(days[0].node.description) if days else None
    return [Widget(pager, "text", month[1]), *days] if month else inner


def _title_of(window: Node, *, anywhere: bool) -> Node | None:
    """A view with a title's id or, if `anywhere`, the first fixed text in the app bar."""
    waiting, first, band = [window], None, window.box.top + window.box.height * _TITLE_BAND
    while waiting:
        node = waiting.pop()
        if node.id in _TITLES and (node.text or node.description):
            return node
        if node.clickable or node.kind.endswith(_LISTS + _FIELDS):
            continue
        if anywhere and first is None and node.text.strip() and node.box.top < band:
            first = node
        waiting += node.children[::-1]
    return first
