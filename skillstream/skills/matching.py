"""Picks the one skill that a request asks for, or says why there is none."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, field

from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Value
from skillstream.skills.phrasing import Parse, parse
from skillstream.skills.template import literal
from skillstream.skills.values import Moment


class Match(Struct, frozen=True):
    verdict: Literal["full", "partial", "none"]
    reason: str
    skill: str = ""
    version: int = 0
    values: dict[str, Value] = field(default_factory=dict)


def match(instruction: str, app: str, skills: Iterable[Skill], moment: Moment) -> Match:
    parses: list[tuple[Skill, str, Parse]] = [
        (skill, phrasing, found)
        for skill in skills
        for phrasing in skill.phrasings
        if (found := parse(instruction, phrasing, skill.slots, moment=moment))
    ]
    here = [each for each in parses if each[0].app == app]
    # Where two fit, the one with more words of its own read less of the request as a value.
    sound = sorted((each for each in here if not each[2].doubt), key=lambda each: -len(literal(each[1])))
    if sound:
        skill, phrasing, found = sound[0]
        rivals = [each for each in sound[1:] if each[0].id != skill.id and not _is_narrower(found, each[2])]
        if rivals:
            return Match("none", f'The request fits both "{phrasing}" and "{rivals[0][1]}".')
        return Match("full", f'The request fits "{phrasing}".', skill.id, skill.version, found.values)
    if here:
        skill, phrasing, found = here[0]
        return Match("partial", f'The request is close to "{phrasing}". {found.doubt}', skill.id, skill.version)
    if parses:
        return Match("none", f"A skill is worded this way, but for {parses[0][0].app} and not for {app}.")
    return Match("none", f"No skill for {app} is worded this way.")


def _is_narrower(one: Parse, other: Parse) -> bool:
    """Whether the first takes as values only a part of the text that the other does."""
    first, second = ({at for span in each.spans.values() for at in range(*span)} for each in (one, other))
    return first < second
