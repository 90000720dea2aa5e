"""Skills that have wordings and slots, and no steps."""

from datetime import UTC, datetime

from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Slot
from skillstream.skills.text.template import slots_in
from skillstream.skills.text.values import Moment

APP = "app"
WEDNESDAY = Moment(datetime(2027, 2, 10, 23, 30, tzinfo=UTC).timestamp())


def skill(*phrasings, slots=(), app=APP, id=None, hints=()):
    """A slot that is not given takes text."""
    named = {name: Slot(name, "text") for each in phrasings for name in slots_in(each)} | {s.name: s for s in slots}
    id = id or phrasings[0]
    return Skill(
        id=id,
        name=id,
        app=app,
        source="lesson",
        phrasings=phrasings,
        hints=hints,
        slots=tuple(named.values()),
        start=(),
        states=(),
    )
