"""Phone numbers. They keep the spelling that they were given, since each app has its own rules for one."""

import re
from contextlib import suppress

from skillstream.skills.text.values.moment import Moment

_DIGITS = re.compile(r"\+?[0-9]{7,15}")
"""The shortest local numbers, up to the longest that E.164 allows."""
SPELLED = re.compile(r"\+?(?=(?:\D*\d){7})[\d(][\d ()./-]+\d(?: ?(?:x|ext\.?) ?\d{1,6})?")
_REGIONS = ("US", "GB", "DE", "CN")
"""Whose numbering plans are tried for a number with no country code, after the locale's own."""


def read_phone(text: str, moment: Moment) -> str | None:
    if _DIGITS.fullmatch(text):
        return text
    if not SPELLED.fullmatch(text):
        return None
    import phonenumbers

    locale = moment.conventions()
    for region in (locale.territory if locale else None, *_REGIONS):
        with suppress(phonenumbers.NumberParseException):
            if phonenumbers.is_possible_number(phonenumbers.parse(text, region)):
                return text
    return None
