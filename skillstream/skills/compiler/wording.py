"""Makes a skill's phrasings from the instruction that it was learned with."""

import re
from collections.abc import Collection, Sequence
from itertools import combinations

from skillstream.errors import CompileError
from skillstream.skills.requests.phrasing import without_quotes
from skillstream.skills.text.lists import parts_of
from skillstream.skills.text.template import escape, is_quoted, literal, occurrences, punch, split
from skillstream.skills.text.vocabulary import words

Hole = tuple[int, int, str]

MAX_OPTIONAL = 4
"""Each doubles the number of phrasings."""
_JOIN = re.compile(r"\s*[,;，]\s*(?:and |und )?|\s(?:with|and|at|in|on|for|to|from|by|mit|und|um|am|im|für|von)\s")
_LEAD_IN = re.compile(rf"(?:{_JOIN.pattern})(?:(?:the |an? )?(?!(?:with|and|at|in|on|for|to)\s)\w+:?\s?)?\Z")
"""A joining word, and at most the slot's own noun. Any other word may say what is to be done."""
_SEPARATOR = re.compile(r"\s*[,;\n、，；]\s*(?:(?:and|und)\s+)?|\s+(?:and|und)\s+|和")


def phrase(instruction: str, written: dict[str, str]) -> tuple[str, dict[str, str]]:
    """The phrasing, and that of one item of each list of records."""
    holes = _place(instruction, written)
    records: dict[str, str] = {}
    for name in dict.fromkeys(slot for slot, number, _ in map(parts_of, written) if number):
        items = [hole for hole in holes if parts_of(hole[2])[0] == name]
        whole, records[name] = _gather(instruction, name, items)
        holes = [*(hole for hole in holes if hole not in items), whole]
    phrasing = without_quotes(punch(instruction, holes))
    if not words(literal(phrasing)):
        raise CompileError("The instruction has no words besides its values, so any request would match it.")
    return phrasing, records


def shortened(phrasing: str, optional: Collection[str]) -> list[str]:
    """The phrasing without each choice of its optional slots, and without the words that lead up to them."""
    pieces, names = split(phrasing)
    if len(optional) > MAX_OPTIONAL or (names[:1] and names[0] in optional):
        raise CompileError(f"At most {MAX_OPTIONAL} slots may be optional, and not the instruction's first.")
    kept = dict(zip(names, pieces, strict=False))
    for name in optional:
        lead_in, following = _LEAD_IN.search(kept[name]), pieces[names.index(name) + 1]
        if lead_in is None or (following.strip(" .?") and not _JOIN.match(following)):
            raise CompileError(
                f'Slot {name} cannot be optional, since it has no clause of its own, as in "with {name} …".'
            )
        kept[name] = kept[name][: lead_in.start()]
    return [
        "".join(
            escape(kept[n]) if n in gone else f"{escape(piece)}{{{n}}}" for piece, n in zip(pieces, names, strict=False)
        )
        + escape(pieces[-1])
        for count in range(1, len(optional) + 1)
        for gone in combinations(sorted(optional), count)
    ]


def likest(text: str, names: Sequence[str]) -> str | None:
    """The one slot whose name has a word of its own in the text."""
    parts = [set(words(name)) for name in names]
    shared = set.intersection(*parts)
    found = [name for name, part in zip(names, parts, strict=True) if (part - shared or part) & set(words(text))]
    exact = [name for name in found if words(name) == words(text)]
    return next(iter(exact or found)) if len(exact or found) == 1 else None


def equal_values(names: Sequence[str]) -> CompileError:
    return CompileError(f"Slots {' and '.join(names)} have the same value. Teach the task with different values.")


def _place(instruction: str, values: dict[str, str]) -> list[Hole]:
    """Each slot's span. Longer values go first, so "Ann" is not found inside "Ann Lee"."""
    holes: list[Hole] = []
    for value in sorted(set(values.values()), key=lambda value: (-len(value), value)):
        names = [name for name in values if values[name] == value]
        spans = occurrences(instruction, value, quoted_first=False) or occurrences(instruction, value, any_case=True)
        spans = [span for span in spans if all(span[1] <= start or end <= span[0] for start, end, _ in holes)]
        quoted = [span for span in spans if is_quoted(instruction, *span)]
        spans = quoted if len(quoted) >= len(names) else spans
        if len(spans) < len(names):
            raise CompileError(f'The value of slot {names[-1]}, "{value}", is not in the instruction as whole words.')
        if len(names) == 1 and (len(spans) == 1 or quoted):
            holes += [(*span, names[0]) for span in spans]
        elif len(spans) == len(names):
            holes += _tell_apart(instruction, names, spans)
        else:
            raise CompileError(f'"{value}" stands {len(spans)} times in the instruction. Quote it where it is a value.')
    return holes


def _tell_apart(instruction: str, names: list[str], spans: list[tuple[int, int]]) -> list[Hole]:
    """Give equal values to their slots by the words before each, as in `first name "Ann", nickname "Ann"`."""
    leads = [instruction[start : span[0]] for start, span in zip([0, *(end for _, end in spans)], spans, strict=False)]
    placed = {span: likest(lead, names) for span, lead in zip(spans, leads, strict=True)}
    left = [name for name in names if name not in placed.values()]
    if len(left) > 1 or len(left) != list(placed.values()).count(None):
        raise equal_values(names)
    return [(*span, name or left[0]) for span, name in placed.items()]


def _gather(instruction: str, name: str, holes: list[Hole]) -> tuple[Hole, str]:
    """The span of a whole list, and the phrasing of its first item."""
    items: dict[int, list[Hole]] = {}
    for start, end, flat in sorted(holes):
        quoted = is_quoted(instruction, start, end)
        items.setdefault(parts_of(flat)[1], []).append((start - quoted, end + quoted, parts_of(flat)[2] or name))
    if len(items) < 2:
        raise CompileError(f"List {name} needs at least two items in a lesson, to show which steps repeat.")
    first, second, *_ = items.values()
    # A record may have words of its own before its first field and after its last: "3 at 5 euros, 4 at 6 euros".
    after, before = [*_SEPARATOR.split(instruction[first[-1][1] : second[0][0]], maxsplit=1), ""][:2]
    start, end = first[0][0], max(hole[1] for item in items.values() for hole in item)
    start -= len(before) * instruction[:start].endswith(before)
    item = instruction[start : first[-1][1] + len(after)]
    phrasing = punch(item, [(begin - start, stop - start, field) for begin, stop, field in first])
    return (start, end + len(after) * instruction[end:].startswith(after), name), without_quotes(phrasing)
