"""The two ways in which a text fails to give a value."""

from collections.abc import Iterable

from skillstream.errors import UsageError


class Doubt(UsageError):
    """The text is not a value of the type."""


class Ambiguous(Doubt):
    """The text is of the type, and has several readings. Only whoever wrote it can choose."""


def only(text: str, readings: Iterable[str]) -> str | None:
    """The one reading, or None if there is none."""
    found = sorted(set(readings))
    if len(found) > 1:
        raise Ambiguous(f'"{text}" could be {" or ".join(found)}. Say which.')
    return found[0] if found else None
