"""Calendar days.

dateparser fills in whatever a text leaves open ("the 5th" becomes a day in May, "a week from today" one in the past),
so it is given only shapes that have one meaning. Where people disagree, each reading is worked out and all must agree.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from skillstream.skills.text.values.doubt import Ambiguous, only
from skillstream.skills.text.values.moment import Moment
from skillstream.skills.text.values.numbers import in_digits

SPELLED = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")

_WEEKDAYS = (
    "mon(?:day)?|montag|[一1]",
    "tue(?:s|sday)?|dienstag|[二2]",
    "wed(?:nesday)?|mittwoch|[三3]",
    "thu(?:rs?|rsday)?|donnerstag|[四4]",
    "fri(?:day)?|freitag|[五5]",
    "sat(?:urday)?|samstag|sonnabend|[六6]",
    "sun(?:day)?|sonntag|[日天]",
)
_WEEKDAY = rf"(?:(?=[a-z])|(?:周|星期|礼拜))(?P<weekday>{'|'.join(_WEEKDAYS)})(?![a-zä])"
_WEEKS = {
    "this week|diese woche|这个?|本": 0,
    "next week|nächster? woche|下个?": 1,
    "下下个?": 2,
    "last week|letzter? woche|上个?": -1,
}
_MONTH = (
    r"(?:jan(?:uary?)?|feb(?:ruary?)?|mar(?:ch)?|märz|apr(?:il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(?:ust)?"
    r"|sep(?:t|tember)?|o[ck]t(?:ober)?|nov(?:ember)?|de[cz](?:ember)?)"
)
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?:,? (?P<year>\d{4}))?"
_NAMED_MONTH = (
    re.compile(rf"(?P<month>{_MONTH})\.? (?:the )?{_DAY}{_YEAR}"),
    re.compile(rf"{_DAY}[ -]?(?:of )?(?P<month>{_MONTH})\.?(?:,?[ -](?P<year>\d{{4}}))?"),
)
_YEAR_FIRST = (
    re.compile(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)"),
    re.compile(r"(?:(?P<year>\d{4})年)?(?P<month>\d\d?)月(?P<day>\d\d?)[日号]"),
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)(?:\2(\d{4}|\d\d)|(?<=/\d)|(?<=/\d\d)|\.)")
_RELATIVE = {
    "en": r"today|tomorrow|yesterday|day after tomorrow|day before yesterday"
    r"|in \d{1,4} (?:day|week|month|year)s?|\d{1,4} (?:day|week|month|year)s? ago",
    "de": r"heute|morgen|übermorgen|gestern|vorgestern|(?:in|vor) \d{1,4} (?:tag|woche|monat|jahr)(?:e?n)?",
    "zh": r"今天|明天|后天|大后天|昨天|前天|\d{1,4}(?:天|周|个月|年)[前后]",
}
_REWORDINGS = (
    (r"^(?:on |am )?(?:the |den |dem )?", ""),
    (r"\b(?:a|eine[mr])\b", "1"),
    (r"^(\d+ \w+) from (?:now|today)$", r"in \1"),
    (r"[之以]([前后])$", r"\1"),
    (r"\b([23])0[ -]second\b", r"\g<1>2"),
    (r"\bsecond\b", "2"),
)


def read_date(text: str, moment: Moment) -> str | None:
    if SPELLED.fullmatch(text):
        return only(text, map(str, _existing(*map(int, text.split("-")))))
    rest = in_digits(text)
    for wording, plain in _REWORDINGS:
        rest = re.sub(wording, plain, rest)
    if named := re.fullmatch(rf"{_WEEKDAY}\.?,? (?:the |den |der )?(?P<rest>.*\d.*)", rest):
        days = [day for day in _days(named["rest"], moment) if day.weekday() == _weekday(named)]
        if not days and any(_days(named["rest"], moment)):
            raise Ambiguous(f'In "{text}" the weekday and the date are different days. Say which.')
    else:
        days = [*_days(rest, moment), *_by_weekday(rest, moment)]
    return only(text, map(str, days))


def _days(text: str, moment: Moment) -> Iterator[date]:
    for language, wording in _RELATIVE.items():
        if re.fullmatch(wording, text):
            yield from _parsed(text, [language], moment.today)
    for shape in _YEAR_FIRST:
        if found := shape.fullmatch(text):
            yield from _in_year(found["year"], int(found["month"]), int(found["day"]), moment)
    for shape in _NAMED_MONTH:
        if found := shape.fullmatch(text):
            for first in _parsed(f"1 {found['month']} 2000", ["en", "de"], moment.today):
                yield from _in_year(found["year"], first.month, int(found["day"]), moment)
    if found := _YEAR_LAST.fullmatch(text):
        yield from _by_order(int(found[1]), int(found[3]), found[2], found[4], moment)


def _parsed(text: str, languages: list[str], today: date) -> Iterator[date]:
    from dateparser.date import DateDataParser

    settings = {"RELATIVE_BASE": datetime.combine(today, time(12)), "TIMEZONE": "UTC"}
    if found := DateDataParser(languages=languages, settings=settings).get_date_data(text).date_obj:
        yield found.date()


def _by_order(first: int, second: int, separator: str, year: str | None, moment: Moment) -> list[date]:
    day_first, month_first = _in_year(year, second, first, moment), _in_year(year, first, second, moment)
    if not (day_first and month_first):
        return day_first or month_first
    locale = moment.conventions()
    order = re.sub("[^dMy]", "", locale.date_formats["short"].pattern)[0] if locale else ""
    # No locale writes the month first with dots, so from someone who puts it first they are a sign of doubt.
    if order == "d" or (separator == "." and order != "M"):
        return day_first
    return month_first if order == "M" and separator != "." and locale and locale.territory else day_first + month_first


def _in_year(year: str | None, month: int, day: int, moment: Moment) -> list[date]:
    """With no year, a day that has passed may be this year's or the next one's."""
    if year:
        years = [int(year)] if len(year) == 4 else [1900 + int(year), 2000 + int(year)]
    else:
        today = moment.today
        years = [today.year] if (month, day) >= (today.month, today.day) else [today.year, today.year + 1]
    return [found for each in years for found in _existing(each, month, day)]


def _existing(year: int, month: int, day: int) -> Iterator[date]:
    with suppress(ValueError):
        yield date(year, month, day)


def _weekday(found: re.Match[str]) -> int:
    return next(number for number, names in enumerate(_WEEKDAYS) if re.fullmatch(names, found["weekday"]))


def _by_weekday(text: str, moment: Moment) -> list[date]:
    if not (found := re.fullmatch(rf"(?P<before>.*?) ?{_WEEKDAY} ?(?:of )?(?P<after>.*)", text)):
        return []
    today, weekday, which = moment.today, _weekday(found), found["before"] + found["after"]
    ahead = (weekday - today.weekday()) % 7
    # English speakers begin the week on Monday or on Sunday.
    firsts = (0, 6) if re.fullmatch(r"\w{3,5}|\w+day", found["weekday"]) else (0,)
    this_week = [(weekday - first) % 7 - (today.weekday() - first) % 7 for first in firsts]
    readings = {
        "": [ahead, ahead or 7],
        "(?:this )?coming|kommende[nr]": [ahead or 7],
        "this|diese[nr]": [ahead, this_week[0]],
        "next|nächste[nr]": [ahead or 7, *(days + 7 for days in this_week)],
        "last|letzte[nr]": [ahead - 7, *(days - 7 for days in this_week)],
    } | {words: [days + 7 * weeks for days in this_week] for words, weeks in _WEEKS.items()}
    offsets = next((days for words, days in readings.items() if re.fullmatch(words, which)), [])
    return [today + timedelta(days) for days in offsets]
