"""Answers a file of requests with the product's own matcher and no model, for a scorer to judge.

    python -m benchmarks.matching [--phrasings N] [--encoder NAME] SKILLS.jsonl QUERIES.jsonl

A line of SKILLS is {"skill": NAME, "phrasings": [{"text": ..., "slots": {NAME: WORDS}}]}, and a line of QUERIES is
{"text": ...}. Each answer is {"skill": NAME or null, "slots": {NAME: WORDS}, "shortlist": [NAME]}.
"""

import argparse
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from skillstream.schemas.settings import MatchSettings
from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Slot, SlotType
from skillstream.skills.requests.filling import is_proper
from skillstream.skills.requests.phrasing import without_quotes
from skillstream.skills.text.grammar import PREPOSITIONS
from skillstream.skills.text.template import occurrences, punch, slots_in
from skillstream.skills.text.values import Ambiguous, Doubt, Moment, read_value
from skillstream.storage.encoders import load_encoder
from skillstream.storage.matcher import Matcher

APP = "benchmark"
MOMENT = Moment(datetime(2027, 1, 6, 12, tzinfo=UTC).timestamp())
"""Fixed, since whether "next Friday" has one reading depends on the day."""
_TYPES: tuple[SlotType, ...] = ("number", "date", "time", "duration")


def type_of(text: str) -> SlotType | None:
    for type in _TYPES:
        with suppress(Doubt):
            with suppress(Ambiguous):
                read_value(type, text, MOMENT)
            return type
    return None


def is_duration(text: str, start: int, end: int) -> bool:
    return text[end - 1].isalpha() and not re.match("[a-z]", text[end:]) and type_of(text[start:end]) == "duration"


def typed_parts(text: str, start: int, end: int) -> list[tuple[int, int, SlotType]] | None:
    """A labelled span as typed values and the prepositions between them: "for 7 am tomorrow" is a time and a date."""
    if start >= end:
        return []
    word = text[start:end].split(" ")[0]
    if word.lower() in PREPOSITIONS or not word:
        return typed_parts(text, start + len(word) + 1, end)
    for cut in range(end, start, -1):
        at_edge = cut == end or text[cut] == " " or text[cut - 1] >= "\u2e80"
        if at_edge and (type := type_of(text[start:cut])) and (rest := typed_parts(text, cut, end)) is not None:
            return [(start, cut, type), *rest]
    return None


def slots_of(text: str, labels: dict[str, str]) -> Iterator[tuple[int, int, Slot]]:
    """Typed values are named for their type, since the labels give one kind of value several names."""
    for name, value in labels.items():
        for start, end in occurrences(text, value, any_case=True)[:1]:
            if value.isdigit():  # the labels give a duration's numbers one by one, without their units
                end = next((cut for cut in range(len(text), end, -1) if is_duration(text, start, cut)), end)
            if parts := typed_parts(text, start, end):
                yield from ((*span, Slot(name if type == "number" else type, type)) for *span, type in parts)
            else:
                yield start, end, Slot("text", "text", len(value.split()), is_proper(value))


def skill_of(name: str, examples: list[dict]) -> Skill:
    """The skill that would be stored after each example had been asked for and kept."""
    slots: dict[str, Slot] = {}
    phrasings = []
    for example in examples:
        holes: list[tuple[int, int, str]] = []
        for start, end, slot in sorted(slots_of(example["text"], example["slots"]), key=lambda each: each[0]):
            if holes and start < holes[-1][1]:
                continue
            earlier = sum(hole[2].startswith(slot.name) for hole in holes)
            key = f"{slot.name}_{earlier + 1}" if earlier else slot.name
            known = slots.get(key, slot)
            slots[key] = replace(slot, name=key, words=max(slot.words, known.words), proper=slot.proper & known.proper)
            holes.append((start, end, key))
        phrasings.append(without_quotes(punch(example["text"], holes)))
    always = set(slots).intersection(*map(slots_in, phrasings))
    return Skill(
        id=name,
        name=name,
        app=APP,
        source="lesson",
        phrasings=tuple(dict.fromkeys(phrasings)),
        slots=tuple(replace(slot, optional=key not in always) for key, slot in slots.items()),
        start=(),
        states=(),
    )


def answer(matcher: Matcher, text: str) -> dict:
    found = matcher.match(text, APP, MOMENT, "download")
    if found.verdict == "full":
        return {"skill": found.skill, "slots": found.spans, "shortlist": []}
    return {"skill": None, "slots": {}, "shortlist": [each.skill for each in found.shortlist]}


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--phrasings", type=int, help="use only each skill's first N")
    parser.add_argument("--encoder", default="", help="a sentence-transformers model, in place of the default")
    parser.add_argument("skills", type=Path)
    parser.add_argument("queries", type=Path)
    arguments = parser.parse_args()
    load_encoder(arguments.encoder, download=True, seconds=None)  # the matcher would go on without it
    with tempfile.TemporaryDirectory() as home:
        matcher = Matcher(Path(home), MatchSettings(arguments.encoder))
        matcher.use(
            skill_of(each["skill"], each["phrasings"][: arguments.phrasings]) for each in lines(arguments.skills)
        )
        for query in lines(arguments.queries):
            print(json.dumps(answer(matcher, query["text"])))


if __name__ == "__main__":
    main()
