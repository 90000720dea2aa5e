"""A JavaScript dialog, shown as elements and answered by acting on them."""

from msgspec.structs import replace

from skillstream.devices.web.cdp import Json
from skillstream.errors import NotSent
from skillstream.schemas.action import Action
from skillstream.schemas.screen import Element

# Far above the refs of any document, so that a page's element is never taken for one of these.
_BOX, _MESSAGE, _FIELD, _OK, _CANCEL = range(2_000_000_001, 2_000_000_006)
_LEAVE = "Leave this page? Changes you made may not be saved."


class Dialog:
    def __init__(self, event: Json) -> None:
        self.event = event
        self.text: str = event.get("defaultPrompt", "")

    @property
    def elements(self) -> tuple[Element, ...]:
        kind = self.event["type"]
        message = " ".join(self.event["message"].split()) or (_LEAVE if kind == "beforeunload" else "")
        elements = [
            Element("alertdialog", _BOX, kind=f"native:{kind}", floating=True, modal=True),
            Element("text", _MESSAGE, 0, message),
        ]
        if kind == "prompt":
            elements.append(Element("textbox", _FIELD, 0, message, self.text, focused=True))
        elements.append(Element("button", _OK, 0, "OK", clickable=True))
        if kind != "alert":
            elements.append(Element("button", _CANCEL, 0, "Cancel", clickable=True))
        return tuple(elements)

    def over(self, page: tuple[Element, ...]) -> tuple[Element, ...]:
        """The dialog on top of the page as it was last seen, since a page cannot be read while it shows one."""
        below = tuple(element for element in page if element.ref < _BOX)
        box, *inside = self.elements
        return (*below, box, *(replace(element, parent=len(below)) for element in inside))

    def answer(self, action: Action, element: Element | None) -> bool | None:
        """Whether the action accepts or dismisses the dialog, or None if it only fills the field."""
        ref = element.ref if element else _BOX
        if ref in {each.ref for each in self.elements}:
            if action.verb == "type" and ref == _FIELD:
                self.text = action.text
                return None
            if action.verb in ("click", "download") and ref in (_OK, _CANCEL):
                return ref == _OK
            if action.verb == "press" and action.text in ("Enter", "Escape"):
                return action.text == "Enter" and ref != _CANCEL
        raise NotSent("A dialog is open, and must be answered first.", cover=_BOX)
