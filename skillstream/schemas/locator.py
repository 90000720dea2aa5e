"""How an element is found again. Text here is a template: see `skills.text.template`."""

from typing import Literal

from msgspec import Struct

Pin = Literal["link", "field", "id", "hint", "group", "kind"]


class Near(Struct, frozen=True, omit_defaults=True):
    """Text that says which row or card an element belongs to."""

    text: str
    column: str = ""
    kind: str = ""
    position: int | None = None
    """Where no column does, these tell the row's name from the same text in, say, its note."""
    reach: tuple[int, int] | None = None
    """Outside a row: how many levels the element and the text each lie below the container that they share."""


class Locator(Struct, frozen=True, omit_defaults=True):
    role: str
    label: str = ""
    near: tuple[Near, ...] = ()
    column: str = ""
    listed: bool = False
    """It stood in a row or a list item."""
    row: str = ""
    """For a row's name: the kind of that row, where it has classes that tell it from other lists' rows."""
    layered: bool = False
    """It stood in a dialog or a banner."""
    dialog: str | None = None
    """The name of a dialog that was the whole screen. Any other may have an "OK" too."""
    app: str = ""
    """As `Screen.app`."""
    id: str = ""
    field: str = ""
    hint: str = ""
    kind: str = ""
    link: str = ""
    group: str = ""
    """The name or heading of the section that holds it."""
    position: int = 0
    """Its place among its siblings."""
    pin: Pin | None = None
    """The signal that told it from others with the same label. It must still be equal."""
    unlike: tuple[str, ...] = ()
    """Similar labels that other elements had, so that none of those passes for this one renamed."""
    between: tuple[str, str] | None = None
    """For a row of a form, whose label may be its value ("Does not repeat"): the rows above and below it."""
    nth: int | None = None
    blank: str = ""
    """For a field that each item of a list has: the first item's place among them, and what an unused one holds."""
    columns: tuple[str, ...] = ()
    count: str = ""
    """For a table: its headers, and the text beside it that counts its rows."""


class Weights(Struct, frozen=True, forbid_unknown_fields=True):
    """What each signal counts for, and the scores to reach. The values are SkillDroid's."""

    id: float = 0.40
    text: float = 0.20
    description: float = 0.15
    kind: float = 0.10
    parent: float = 0.10
    position: float = 0.05
    strict: float = 0.5
    relaxed: float = 0.3
    margin: float = 0.15
    """The lead over the runner-up. Ours: more than class or position can give alone."""
