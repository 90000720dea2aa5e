"""Lists of values and of records.

While a trace is compiled each item is a slot of its own: `tags#2`, `lines#1.count`. In a skill, `{tags}` and
`{lines.count}` stand for the item whose turn it is.
"""

import re
from collections.abc import Mapping, Sequence

from skillstream.schemas.locator import Locator
from skillstream.schemas.skill import Step
from skillstream.schemas.slot import Slot, Value
from skillstream.skills.text.forms import forms_of
from skillstream.skills.text.template import slots_in

FLAT_NAME = re.compile(r"(?P<slot>[^\W\d]\w*)(?:#(?P<number>[1-9]\d*)(?:\.(?P<field>[^\W\d]\w*))?)?")


def flatten(values: Mapping[str, object]) -> dict[str, str]:
    flat: dict[str, str] = {}
    for name, value in values.items():
        if not isinstance(value, list | tuple):
            flat[name] = str(value)
            continue
        for number, item in enumerate(value, 1):
            fields = {f".{field}": each for field, each in item.items()} if isinstance(item, Mapping) else {"": item}
            flat |= {f"{name}#{number}{field}": str(each) for field, each in fields.items()}
    return flat


def unflatten(flat: Mapping[str, str]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    lists: dict[str, dict[int, dict[str, str]]] = {}
    for name, value in flat.items():
        slot, number, field = parts_of(name)
        if number:
            lists.setdefault(slot, {}).setdefault(number, {})[field] = value
        else:
            values[name] = value
    return values | {slot: [item.get("", item) for _, item in sorted(items.items())] for slot, items in lists.items()}


def parts_of(hole: str) -> tuple[str, int, str]:
    """The slot, the item's number or 0, and the field or "", of a hole's name."""
    found = FLAT_NAME.match(hole)
    return (found["slot"], int(found["number"] or 0), found["field"] or "") if found else (hole, 0, "")


def holes_of(step: Step | None) -> list[str]:
    """The holes in what a step enters, and in how it picks its element."""
    return [*slots_in(step.action.text), *picking_holes(step.locator)] if step else []


def picking_holes(locator: Locator | None) -> list[str]:
    texts = (locator.label, *(near.text for near in locator.near)) if locator else ()
    return [hole for text in texts for hole in slots_in(text)]


def holes(slots: Sequence[Slot], values: Mapping[str, Value], turns: Mapping[str, int]) -> dict[str, str]:
    """What fills each hole: every value in each of its forms, and for a list the item whose turn it is."""
    filled: dict[str, str] = {}
    for slot in slots:
        value = values.get(slot.name)
        item = value[turns.get(slot.name, 0)] if isinstance(value, list) else value
        if isinstance(item, dict):
            filled |= {f"{slot.name}.{name}": text for name, text in holes(slot.fields, item, {}).items()}
        elif item is not None:
            filled[slot.name] = item
            filled |= {f"{slot.name}|{form}": text for form, text in forms_of(slot.type, item).items()}
    return filled
