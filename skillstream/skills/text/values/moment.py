"""When and where a request was made, which is what "tomorrow" and "03/04" depend on."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from skillstream.schemas.task import Task
from skillstream.skills.text.grammar import GERMAN
from skillstream.skills.text.values.doubt import Ambiguous

if TYPE_CHECKING:
    from babel import Locale


@dataclass(frozen=True)
class Moment:
    time: float = 0.0
    zone: str = "UTC"
    """An IANA name, or an offset such as "+0100"."""
    locale: str = ""

    @classmethod
    def of(cls, task: Task) -> "Moment":
        """Whoever writes German on a machine set up in English may follow the habits of either."""
        at_odds = not task.locale.startswith("de") and GERMAN.search(task.instruction)
        return cls(task.time, task.zone, "" if at_odds else task.locale)

    @property
    def today(self) -> date:
        return datetime.fromtimestamp(self.time, self._tzinfo()).date()

    def conventions(self) -> "Locale | None":
        """None for a locale that says nothing, such as "C"."""
        name = re.split(r"[.@]", self.locale)[0].replace("-", "_")
        if name in ("", "C", "POSIX"):
            return None
        from babel import Locale, UnknownLocaleError

        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            return None

    def _tzinfo(self) -> tzinfo:
        if self.zone == "UTC":
            return UTC
        try:
            return (datetime.strptime(self.zone, "%z").tzinfo or UTC) if self.zone[:1] in "+-" else ZoneInfo(self.zone)
        except (KeyError, ValueError, OSError):
            raise Ambiguous(f'The time zone "{self.zone}" is not known, so write the date as in 2030-12-31.') from None
