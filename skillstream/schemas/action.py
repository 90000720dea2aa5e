"""What can be done to a screen."""

from typing import Literal

from msgspec import Struct

Verb = Literal[
    "click", "type", "select", "check", "press", "hover", "scroll", "upload", "download", "back", "read", "read_table",
    "swipe", "launch",
]  # fmt: skip

MOVING_VERBS = frozenset({"hover", "scroll", "back", "launch"})
"""These change only what is in view."""

SETTING_VERBS = frozenset({"type", "select", "check"})
"""These say what must become true, so they are skipped when it already is."""


class Action(Struct, frozen=True, omit_defaults=True):
    """One thing done to one element. `press`, `scroll`, `swipe`, `back` and `launch` need no element.

    `text` is, for type: all that the field must hold; select: the option's label; press: a key, as in "Enter" or
    "Control+a"; scroll: "up", "down", or nothing to bring the element into view; upload: a file's path; read and
    read_table: the answer's name; click: nothing, "double", "right" or "long"; swipe: the way that the finger moves;
    launch: an app's package.
    `download` is a click that must yield a file.
    """

    verb: Verb
    text: str = ""
    on: bool = True
    """For check: the state to reach."""
    commit: bool = False
    """Set on its way to a device, which may then take more care over it."""

    @property
    def reads(self) -> bool:
        """It is carried out on the screen's data, and never sent to the device."""
        return self.verb in ("read", "read_table")
