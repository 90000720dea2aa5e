"""What can be done to a screen."""

from typing import Literal

from msgspec import Struct

Verb = Literal["click", "type", "select", "check", "press", "hover", "scroll", "upload", "download", "back", "read"]

SETTING_VERBS = frozenset({"type", "select", "check"})
"""These say what must become true, so they are skipped when it already is."""


class Action(Struct, frozen=True, omit_defaults=True):
    """One thing done to one element. `press`, `scroll` and `back` need no element.

    `text` is, for type: all that the field must hold; select: the option's label; press: a key, as in "Enter" or
    "Control+a"; scroll: "up", "down", or nothing to bring the element into view; upload: a file's path; read: the
    answer's name. `download` is a click that must yield a file.

    For click, `text` is "double", "right", or nothing for a plain one.
    """

    verb: Verb
    text: str = ""
    on: bool = True
    """For check: the state to reach."""
