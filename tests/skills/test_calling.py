"""Values that are given by name."""

from datetime import date, datetime, time, timedelta

import pytest

from skillstream.schemas.slot import Slot
from skillstream.skills.requests.calling import Call
from skillstream.skills.text.values import Doubt
from tests.skills.made import WEDNESDAY, skill

LINES = Slot("x", "record", fields=(Slot("count", "number"), Slot("item", "text")), phrasing="{count} of {item}")


def call(slot, given):
    return Call(WEDNESDAY, lambda _: "{{secret:given.1}}").read(skill("Use {x}", slots=[slot]), {"x": given})


@pytest.mark.parametrize(
    ("slot", "given", "value", "said"),
    [
        (Slot("x", "text"), "a and then b", "a and then b", '"a and then b"'),
        (Slot("x", "number"), 1.234, "1.234", "1.234"),
        (Slot("x", "date"), "tomorrow", "2027-02-11", "tomorrow"),
        (Slot("x", "date"), date(2027, 3, 4), "2027-03-04", "2027-03-04"),
        (Slot("x", "time"), time(3, 5), "03:05", "03:05:00"),
        (Slot("x", "duration"), timedelta(minutes=10), "600", "600 seconds"),
        (Slot("x", "choice", options=("High",)), "high", "High", '"high"'),
        (Slot("x", "secret"), "hunter2", "{{secret:given.1}}", "{{secret:given.1}}"),
        (Slot("x", "text", many=True), "a, b", ["a, b"], '"a, b"'),
        (LINES, [{"count": 2, "item": "Tea"}], [{"count": "2", "item": "Tea"}], '2 of "Tea"'),
    ],
)
def test_a_value_is_typed_and_never_read_as_wording(slot, given, value, said):
    assert call(slot, given) == ({"x": value}, f"Use {said}")


@pytest.mark.parametrize(
    ("slot", "given"),
    [
        (Slot("x", "number"), "1.234"),
        (Slot("x", "number"), float("nan")),
        (Slot("x", "number"), True),
        (Slot("x", "date"), datetime(2027, 3, 4, 5)),
        (Slot("x", "text"), None),
        (Slot("x", "text"), ["a", "b"]),
        (Slot("x", "text", many=True), []),
        (LINES, ["2 of Tea"]),
        (LINES, [{"count": 2}]),
    ],
)
def test_a_value_that_does_not_fit_is_wrong_usage(slot, given):
    with pytest.raises(Doubt):
        call(slot, given)


def test_calls_with_different_values_are_different_requests():
    slots = [Slot(name, "text", optional=True) for name in "ab"]
    either = skill("Find {a}", "Seek {b}", slots=slots)
    said = [Call(WEDNESDAY, str).read(either, given)[1] for given in ({"b": "1"}, {"a": "1", "b": "2"})]
    assert said == ['Seek "1"', 'Find "1", b "2"']
