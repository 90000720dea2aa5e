"""Matches a request to a phrasing, only when every word of it is accounted for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import islice
from pathlib import PurePath

from skillstream.schemas.slot import Slot, SlotType
from skillstream.skills.secrets import REFERENCE
from skillstream.skills.template import QUOTES, fold, split
from skillstream.skills.vocabulary import FUNCTION_CHARACTERS, FUNCTION_WORDS, words

MAX_UNQUOTED_WORDS = 4
"""Enough for a name. A longer value needs quotes, unless the skill was learned with one as long."""
MAX_SPLITS = 200
"""Ways to split one request that are looked at. A request with more is refused, so no input takes long."""

_SHAPES: dict[SlotType, re.Pattern[str]] = {
    "secret": REFERENCE,
    "number": re.compile(r"-?\d+(?:\.\d+)?"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
    "time": re.compile(r"(?:[01]?\d|2[0-3]):[0-5]\d"),
    "email": re.compile(r"[^\s@,;\"]+@[^\s@,;\"]+"),
    "url": re.compile(r"https?://[^\s\"]+"),
}
_EXAMPLES = {"number": "12.5", "date": "2030-12-31", "time": "19:30", "secret": "{{secret:NAME}}"}
_COURTESY = re.compile(r"^(?:please|bitte)\b[\s,]*|^请", re.IGNORECASE)
_PUNCTUATION = re.compile(r"[,;:!?()\"“”„«»「」`，；。！？、\n]|\.\s|\s[-–—&+/|]+\s|&&|(?<!\w)['‘’]|['‘’](?!\w)")


@dataclass(frozen=True)
class Parse:
    values: dict[str, str] = field(default_factory=dict)
    spans: dict[str, tuple[int, int]] = field(default_factory=dict)
    doubt: str = ""
    """Why the request, though it has the phrasing's words, cannot be replayed unasked."""


def type_of(value: str) -> SlotType:
    return next((name for name, shape in _SHAPES.items() if shape.fullmatch(value)), "text")


def is_proper(value: str) -> bool:
    return all(not word[0].islower() for word in value.split())


def parse(instruction: str, phrasing: str, slots: Sequence[Slot], *, raw_secrets: bool = False) -> Parse | None:
    """The values that the request gives, or None if it is not worded this way.

    With `raw_secrets` a secret slot takes the secret itself, so that the client can lift it out.
    """
    pieces, names = _pieces(phrasing)
    text = instruction.rstrip()
    start = len(text) - len(text.lstrip())
    if courtesy := _COURTESY.match(text[start:]):
        start += courtesy.end()
    if not (first := pieces[0].match(text, start)):
        return None
    splits = list(islice(_splits(text, first.end(), pieces[1:], [MAX_SPLITS]), MAX_SPLITS))
    by_name = {slot.name: slot for slot in slots}
    parses = [_read(text, names, spans, by_name, raw_secrets) for spans in splits]
    sound = [each for each in parses if not each.doubt]
    if len(sound) > 1:
        return Parse(doubt="Its values can be told apart in more than one way. Put each in quotes.")
    return next(iter(sound or parses), None)


def with_derived(slots: Sequence[Slot], values: Mapping[str, str]) -> dict[str, str]:
    """The values, and the other forms in which an app shows them: a file goes by its name, not its path."""
    return {**values, **{f"{s.name}_name": PurePath(values[s.name]).name for s in slots if s.type == "file"}}


def check_values(slots: Sequence[Slot], values: Mapping[str, str], instruction: str) -> str:
    """What is wrong with values that some matcher took from the instruction, or ""."""
    if set(values) != {slot.name for slot in slots}:
        return f"it takes {', '.join(slot.name for slot in slots) or 'none'}, not {', '.join(values) or 'none'}."
    if any(found[0] not in instruction for value in values.values() for found in REFERENCE.finditer(value)):
        return "one is a secret that the request does not name."
    return next(filter(None, (_check(slot, values[slot.name], quoted=True)[1] for slot in slots)), "")


def without_quotes(phrasing: str) -> str:
    """A phrasing whose slots stand bare, since a request may quote its values or not."""
    for opening, closing in QUOTES.items():
        phrasing = re.sub(rf"{opening}(\{{\w+\}}){closing}", r"\1", phrasing)
    return _COURTESY.sub("", " ".join(phrasing.split())).rstrip(".!。 ")


@lru_cache(maxsize=16_384)
def _pieces(phrasing: str) -> tuple[list[re.Pattern[str]], tuple[str, ...]]:
    literals, names = split(phrasing)
    patterns = [re.sub("['’]", "['’]", r"\s+".join(map(re.escape, re.split(r"\s+", each)))) for each in literals]
    patterns = [r"(?<!\s)" + each if each.startswith(r"\s") else each for each in patterns]
    patterns[-1] = patterns[-1].removesuffix(r"\?") + (r"[.!?。？]?\Z" if literals[-1].endswith("?") else r"[.!。]?\Z")
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns], names


def _splits(text: str, at: int, pieces: list[re.Pattern[str]], budget: list[int]) -> Iterator[list[tuple[int, int]]]:
    if not pieces:
        yield []
        return
    look = at + 1
    while look <= len(text) and (found := pieces[0].search(text, look)):
        budget[0] -= 1
        if budget[0] < 0:
            yield [(0, 0)]
            return
        for rest in _splits(text, found.end(), pieces[1:], budget):
            yield [(at, found.start()), *rest]
        if len(pieces) == 1:
            return
        look = found.start() + 1


def _read(
    text: str, names: Sequence[str], spans: list[tuple[int, int]], slots: Mapping[str, Slot], raw_secrets: bool
) -> Parse:
    found = Parse()
    if (0, 0) in spans:
        return Parse(doubt="It can be split into values in too many ways.")
    for name, (start, end) in zip(names, spans, strict=True):
        quoted = _is_one_quotation(text[start:end])
        start, end = start + quoted, end - quoted
        value, slot = text[start:end], slots[name]
        if raw_secrets and slot.type == "secret":
            doubt = "" if quoted or len(value.split()) == 1 else "A secret with spaces needs quotes."
        else:
            value, doubt = _check(slot, value, quoted)
        if doubt or found.values.setdefault(name, value) != value:
            return Parse(doubt=doubt or f"It gives two values for {name}.")
        found.spans[name] = (start, end)
    return found


def _is_one_quotation(span: str) -> bool:
    """True for "a "b" c", whose inner quotes nest, and false for "a" and then "b"."""
    if len(span) < 2 or QUOTES.get(span[0]) != span[-1]:
        return False
    inner, depth = span[1:-1], 0
    for found in re.finditer(f"[{span[0]}{span[-1]}]", inner):
        before, after = inner[found.start() - 1 : found.start()] or " ", inner[found.end() : found.end() + 1] or " "
        if found[0] in "'’" and before.isalnum() and after.isalnum():
            continue
        if span[0] != span[-1]:
            opens = found[0] == span[0]
        else:
            opens = (before in "([{=" or before.isspace()) and not after.isspace() and after not in ",;."
            opens = opens and (found.start() > 0 or after.isalnum())
        depth += 1 if opens else -1
        if depth < 0:
            return False
    return depth == 0


def _check(slot: Slot, value: str, quoted: bool) -> tuple[str, str]:
    """The value as a step uses it, and any doubt about it."""
    if slot.type == "choice" and (option := next((o for o in slot.options if fold(o) == fold(value)), None)):
        return option, ""
    if slot.type in _SHAPES:
        if _SHAPES[slot.type].fullmatch(value) and (slot.type != "date" or _is_date(value)):
            return value, ""
        example = f", as in {_EXAMPLES[slot.type]}" if slot.type in _EXAMPLES else ""
        shown = "its value" if slot.type == "secret" else f'"{value[:60]}"'
        return value, f"{slot.name} takes a value of type {slot.type}{example}, and {shown} is not one."
    if quoted or _stands_alone(slot, value):
        return value, ""
    return value, f'"{value[:60]}" may be more than a value for {slot.name}. If it is all one value, put it in quotes.'


def _is_date(value: str) -> bool:
    try:
        date.fromisoformat(value)
    except ValueError:
        return False
    return True


def _stands_alone(slot: Slot, value: str) -> bool:
    """Whether unquoted text is too plain to hide a second task, a condition or a negation."""
    parts = value.split()
    if not parts or len(parts) > max(MAX_UNQUOTED_WORDS, slot.words) or value != value.strip():
        return False
    if slot.type == "file" and len(parts) == 1:
        return True
    if _PUNCTUATION.search(value) or FUNCTION_CHARACTERS.search(value):
        return False
    if FUNCTION_WORDS.intersection(map(fold, parts) if len(parts) == 1 else words(value)):
        return False
    return len(parts) == 1 or is_proper(value) or not (slot.proper or (parts[0][0].isupper() and slot.words == 1))
