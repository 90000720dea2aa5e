"""Lengths of time, as whole seconds. Months and years have no fixed length, so they are not durations."""

import re
from decimal import Decimal

from skillstream.skills.text.values.doubt import Ambiguous
from skillstream.skills.text.values.moment import Moment
from skillstream.skills.text.values.numbers import in_digits, read_number

SPELLED = re.compile(r"[0-9]+")
_UNITS = {
    604_800: "weeks?|wochen?|星期|周",
    86_400: "days?|tage?n?|d|天",
    3_600: "hours?|hrs?|stunden?|std|h|小时|钟头",
    60: "minuten?|minutes?|mins?|m|分钟|分",
    1: "seconds?|secs?|sekunden?|sek|s|秒钟|秒",
}
_IDIOMS = (
    (r"\b(?:an?|eine[rnm]?|ein)\b", "1"),
    (r"^(?:1 )?half (?:1 )?|^(?:1 )?halben? |^半个?", "0.5 "),
    (r"^(?:1 )?quarter (?:of )?(?:1 )?|^(?:1 )?viertel ?|^[一1]刻钟$", "0.25 "),
    (r"^(?:1 )?(?:drei|3 )viertel ?", "0.75 "),
    (r"^0.25 $", "15 min"),
    (r"^(?:anderthalb|eineinhalb) ", "1.5 "),
    (r"^(\d+)(?: and 1 half |个半)", r"\1.5 "),
    (r"^(\d+) (\w+) and 1 half$", r"\1.5 \2"),
    (r"^(\d+)分半钟?$", r"\1.5 min"),
)
_PART = re.compile(rf"(\d+(?:[.,]\d+)?)[ -]?个?({'|'.join(_UNITS.values())})(?![a-z])\.?(?:,? (?:and |und )?|零)?")


def read_duration(text: str, moment: Moment) -> str | None:
    rest = re.sub(r"^(?:for|für) ", "", in_digits(text))
    if re.fullmatch(r"\d+(?::\d\d)?", rest):
        raise Ambiguous(f'"{text}" has no unit. Write it as in "90 minutes" or "1 h 30 min".')
    if clock := re.fullmatch(r"(\d+):([0-5]\d):([0-5]\d)", rest):
        rest = clock.expand(r"\1h\2m\3s")
    for idiom, plain in _IDIOMS:
        rest = re.sub(idiom, plain, rest)
    seconds: dict[int, Decimal] = {}
    at = 0
    while part := _PART.match(rest, at):
        unit = next(length for length, names in _UNITS.items() if re.fullmatch(names, part[2]))
        count = read_number(part[1], moment)
        if count is None or any(earlier <= unit for earlier in seconds):
            return None
        seconds[unit], at = Decimal(count) * unit, part.end()
    total = sum(seconds.values())
    return str(int(total)) if seconds and at == len(rest) and total == int(total) else None
