"""Reads a slot's value from the words that a request gives it, in English, German or Chinese. Nothing is guessed.

The parsers' libraries are imported on first use, which text and plainly spelled values never come to.
"""

import re
from collections.abc import Callable

from skillstream.schemas.slot import SlotType
from skillstream.skills.text.secrets import REFERENCE
from skillstream.skills.text.values import dates, durations, numbers, phones, times
from skillstream.skills.text.values.doubt import Ambiguous, Doubt
from skillstream.skills.text.values.moment import Moment

__all__ = ["MAX_PARSED", "Ambiguous", "Doubt", "Moment", "check_spelling", "is_parsed", "read_value", "types_of"]

MAX_PARSED = 100
"""Characters. No number, date, time, duration or phone number is longer, so the parsers never see long text."""

_ENDS = r'\s"\u2e80-\u9fff\uff00-\uffef'
"""These end an address. Chinese goes on after one with no space."""
_SPELLINGS: dict[SlotType, re.Pattern[str]] = {
    "secret": REFERENCE,
    "email": re.compile(rf"[^{_ENDS}@,;?<>]+@[^{_ENDS}@,;?<>]+"),
    "url": re.compile(rf"https?://[^{_ENDS}]+(?<![,;?])"),
    "number": numbers.SPELLED,
    "date": dates.SPELLED,
    "time": times.SPELLED,
    "duration": durations.SPELLED,
    "phone": phones.SPELLED,
}
"""In the order in which `types_of` prefers them."""
_READERS: dict[SlotType, Callable[[str, Moment], str | None]] = {
    "number": numbers.read_number,
    "date": dates.read_date,
    "time": times.read_time,
    "duration": durations.read_duration,
    "phone": phones.read_phone,
}
_EXAMPLES = {
    "secret": "{{secret:NAME}}",
    "email": "ann@example.com",
    "url": "https://example.com",
    "number": "12.5",
    "date": "2030-12-31",
    "time": "19:30",
    "duration": "90 minutes",
    "phone": "+49 30 901820",
}


def is_parsed(type: SlotType) -> bool:
    """Whether values of this type have a shape of their own, so that one cannot hide other words."""
    return type in _SPELLINGS


def read_value(type: SlotType, text: str, moment: Moment) -> str:
    """The value in its type's one spelling. Raises `Doubt`, or its subclass `Ambiguous`."""
    if type not in _READERS:
        check_spelling(type, text)
        return text
    if 0 < len(text.strip()) <= MAX_PARSED and (value := _READERS[type](text.strip(), moment)):
        return value
    raise _mismatch(type, text)


def check_spelling(type: SlotType, value: str) -> None:
    """Raises `Doubt` unless the value is in its type's one spelling already."""
    if type not in _SPELLINGS:
        return
    if not _SPELLINGS[type].fullmatch(value) or (type == "date" and not dates.read_date(value, Moment())):
        raise _mismatch(type, value)


def types_of(text: str, moment: Moment) -> list[SlotType]:
    """The types that the text has one reading as, best first. The last is always "text"."""
    found: list[SlotType] = []
    for type in _SPELLINGS:
        try:
            read_value(type, text, moment)
        except Doubt:
            continue
        found.append(type)
    if "phone" in found and text[0] in "+0":
        found.sort(key=lambda type: type == "number")
    return [*found, "text"]


def _mismatch(type: SlotType, text: str) -> Doubt:
    shown = "Its value" if type == "secret" else f'"{text[:60]}"'
    return Doubt(f"{shown} is not of type {type}, as {_EXAMPLES[type]} is.")
