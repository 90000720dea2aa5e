"""Which of the wordings that a model matched a skill may keep."""

from collections.abc import Iterable

from msgspec.structs import replace

from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Slot
from skillstream.skills.requests.phrasing import parse
from skillstream.skills.text.template import fill, literal, slots_in, split
from skillstream.skills.text.tokens import senses, whole_words
from skillstream.skills.text.values import Moment


def with_kept(skill: Skill, kept: Iterable[str]) -> Skill:
    """The skill with these phrasings too, but for those that do not fill its slots, as an older version's may not."""
    known = {slot.name for slot in skill.slots}
    needed = {slot.name for slot in skill.slots if not slot.optional}
    fitting = (each for each in kept if needed <= set(split(each)[1]) <= known)
    return replace(skill, phrasings=tuple(dict.fromkeys([*skill.phrasings, *fitting])))


def shadows(phrasing: str, skill: Skill) -> bool:
    """Whether a request that is worded so could be one for the skill, or the other way round."""
    return any(_takes(phrasing, other) or _takes(other, phrasing) for other in skill.phrasings)


def _takes(phrasing: str, other: str) -> bool:
    if not whole_words(phrasing) <= set(senses(literal(other))):
        return False
    example = fill(other, dict.fromkeys(slots_in(other), "x"))
    found = parse(example, phrasing, [Slot(name, "text") for name in slots_in(phrasing)], moment=Moment())
    return bool(found and not found.doubt)
