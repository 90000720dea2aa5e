"""The values that vary from one request to the next."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

SlotType = Literal["text", "number", "date", "time", "email", "url", "choice", "file", "secret"]
Values = Mapping[str, str]


class Slot(Struct, frozen=True, omit_defaults=True):
    """A slot keeps the shape of the value that it was learned with, never the value."""

    name: str
    type: SlotType
    words: int = 1
    """How many words that value had."""
    proper: bool = False
    """Each of those words began with a capital or a digit, as names do."""
    options: tuple[str, ...] = ()
    """For a choice: the labels that were on offer."""
