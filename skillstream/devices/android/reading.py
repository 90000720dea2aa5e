"""Makes a screen of a dump's windows."""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from skillstream.devices.android.dump import Node, Windows
from skillstream.devices.android.widgets import Translator, Widget
from skillstream.schemas.screen import Element, Screen
from skillstream.schemas.target import Permissions

_GRANTS = re.compile(r"permission_allow\w*button")
_NARROW_GRANTS = ("permission_allow_one_time_button", "permission_allow_foreground_only_button")
_HARMLESS = re.compile(r"permission_deny\w*button|aerr_wait")
_WORDS = re.compile(r"[^\W\d]{2}")
_DATED = re.compile(r"(?:\w+,? ){1,2}\d+")
"""A picker's header, such as "Fri, May 8", which names no dialog."""
_SIDEWAYS = ("ViewPager", "Spinner", "HorizontalScrollView")


@dataclass(frozen=True)
class Reading:
    screen: Screen
    nodes: list[Node]
    """The view behind each element."""
    windows: Windows


@dataclass
class Reader:
    """Reads the dumps of one run, in order. `package` is the target's own app."""

    serial: str = ""
    package: str = ""
    permissions: Permissions = "recorded"
    spellings: Mapping[str, str] = field(default_factory=dict)
    _base: Node | None = None

    def read(self, windows: Windows, toast: str = "") -> Reading:
        own = next((each.package for each in windows.layers if not each.is_system_dialog), "")
        if windows.base or (self._base and own not in ("", self._base.package)):
            self._base = windows.base
        base = self._base
        package = base.package if base else own or self.package
        widgets = Translator(base, self.spellings, titled=True).widgets if base else []
        title = next((part.name for each in widgets for part in each.walk() if part.role == "heading"), "")
        front = windows.base
        for layer in windows.layers:
            modal = layer.is_system_dialog or layer.package == package
            widgets.append(self._layer(layer, modal=modal))
            front = layer if modal else front
        if windows.keyboard:
            widgets.append(Widget(windows.keyboard, "generic", traits={"kind": "keyboard", "scrolls": True}))
        elif front and (pane := _scroller(front)):
            widgets.append(Widget(pane, "generic", traits={"kind": "scroller", "scrolls": True}))
        if front and toast:
            widgets.append(Widget(front, "text", " ".join(toast.split()), traits={"kind": "toast", "tone": "notice"}))
        flat = _Flat(widgets, title)
        screen = Screen(
            f"android://{self.serial}/{package}/{quote(title, safe='')}",
            title,
            tuple(flat.elements),
            busy=front is None or any(map(_is_spinner, front.walk())),
            app="" if package == self.package else package,
            veiled=windows.base is None and bool(windows.layers),
        )
        return Reading(screen, flat.nodes, windows)

    def _layer(self, window: Node, *, modal: bool) -> Widget:
        children = Translator(window, self.spellings, titled=False).widgets
        said = (part.name for each in children for part in each.walk() if part.role in ("heading", "text"))
        name = next((text for text in said if modal and _WORDS.search(text) and not _DATED.fullmatch(text)), "")
        layer = Widget(window, "dialog" if modal else "generic", name, children, {"floating": True, "modal": modal})
        if not window.is_system_dialog:
            return layer
        # By id, so in any language.
        grants = [each for each in layer.walk() if _GRANTS.fullmatch(each.node.id)]
        grants.sort(key=lambda each: (*_NARROW_GRANTS, each.node.id).index(each.node.id))
        harmless = [each for each in layer.walk() if _HARMLESS.fullmatch(each.node.id)]
        for each in (grants + harmless if self.permissions == "allow" else harmless)[:1]:
            each.traits["clears"] = True
        if self.permissions == "deny":
            for each in layer.walk():
                each.children = [child for child in each.children if not _GRANTS.fullmatch(child.node.id)]
        return layer


class _Flat:
    """Widgets as elements. Views have no handles, so a ref is a hash of what an element is and whose row it is in."""

    def __init__(self, widgets: list[Widget], title: str) -> None:
        self.elements: list[Element] = []
        self.nodes: list[Node] = []
        self._refs: set[int] = set()
        views = {part.node for each in widgets for part in each.walk()}
        self._ids = Counter(node.id for node in views)
        for widget in widgets:
            self._add(widget, -1, title)

    def _add(self, widget: Widget, parent: int, scope: str) -> None:
        node, index = widget.node, len(self.elements)
        if widget.role in ("listitem", "dialog"):
            said = (each for each in widget.walk() if each.name)
            scope += "\0" + next((each.name for each in said if each.node.text or each.named_by), "")
        ref = zlib.crc32(f"{scope}\0{widget.role}\0{node.id}\0{widget.name}".encode(errors="replace"))
        while ref in self._refs:
            ref += 1
        self._refs.add(ref)
        # An id that rows share says what kind of thing this is, as a class does on the web, and not which.
        traits = {"kind": ".".join(filter(None, (node.kind, node.id or widget.named_by))), **widget.traits}
        element = Element(
            widget.role,
            ref,
            parent,
            widget.name,
            id=node.id if self._ids[node.id] == 1 and widget.role != "listitem" else "",
            box=(node.box.left, node.box.top, node.box.width, node.box.height),
            disabled=node.get("enabled") == "false",
            focused=node.has("focused"),
            **traits,
        )
        self.elements.append(element)
        self.nodes.append(node)
        for child in widget.children:
            self._add(child, index, scope)


def _scroller(window: Node) -> Node | None:
    panes = (node for node in window.walk() if node.has("scrollable") and not node.kind.endswith(_SIDEWAYS))
    return max(panes, key=lambda node: node.box.area, default=None)


def _is_spinner(node: Node) -> bool:
    """A long bar may show how full a disk is."""
    return node.kind == "ProgressBar" and 0 < node.box.width < 2 * node.box.height
