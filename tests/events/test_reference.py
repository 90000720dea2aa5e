"""docs/events.md is all that a consumer in another language has."""

import re
from pathlib import Path

from skillstream.events.types import EVENT_TYPES, Event
from skillstream.ops.kafka.routing import ORDERED

PAGE = (Path(__file__).parents[2] / "docs" / "events.md").read_text()


def test_the_reference_has_every_event_with_its_topic_and_its_fields():
    rows = re.findall(r"^\| `([A-Z]\w+)` \| (\w+).*? \| (.*?) \|", PAGE, re.MULTILINE)
    assert {name: (topic, set(re.findall(r"\w+", fields))) for name, topic, fields in rows} == {
        kind.__name__: (
            "library" if kind in ORDERED else "events",
            set(kind.__struct_fields__) - set(Event.__struct_fields__),
        )
        for kind in EVENT_TYPES
    }
