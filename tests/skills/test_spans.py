"""A model's spans are checked, and read by the parsers alone."""

import pytest

from skillstream.schemas.slot import Slot
from skillstream.skills.requests.spans import read_choice
from skillstream.skills.text.values import Ambiguous, Doubt
from tests.skills.made import WEDNESDAY, skill

BOOK = skill(
    "book {room} on {day} at {at} for {seats} with {guests}",
    slots=[
        Slot("day", "date", optional=True),
        Slot("at", "time", optional=True),
        Slot("seats", "number", optional=True),
        Slot("guests", "text", optional=True, many=True),
    ],
)


def read(request, **spans):
    return read_choice(request, BOOK, list(spans.items()), WEDNESDAY)


def test_spans_give_values_and_a_phrasing():
    request = 'Please get "Blue {1}" for Ann and Bo tomorrow.'
    assert read(request, room='"Blue {1}"', guests="Ann and Bo", day="tomorrow") == (
        {"room": "Blue {1}", "guests": ["Ann", "Bo"], "day": "2027-02-11"},
        "get {room} for {guests} {day}",
    )


@pytest.mark.parametrize(
    ("request_", "spans"),
    [
        ("Get Blue", {"room": "Green"}),
        ("Get Blue", {"room": "Blu"}),
        ("Get Blue", {"room": ""}),
        ("Get Blue", {}),
        ("Get Blue", {"room": "Blue", "floor": "Get"}),
        ("Get Blue", {"room": "Blue", "guests": "Blue"}),
        ('Get "Blue Lagoon"', {"room": "Blue"}),
        ("Get Blue soon", {"room": "Blue", "day": "soon"}),
        ("Get Blue tomorrow", {"room": "Blue", "day": "2027-02-11"}),
        ("Get Blue for twenty five", {"room": "Blue", "seats": "five"}),
        ("Get Blue for -5", {"room": "Blue", "seats": "5"}),
    ],
)
def test_a_span_that_is_not_a_whole_value_of_the_request_is_refused(request_, spans):
    with pytest.raises(Doubt) as refused:
        read(request_, **spans)
    assert not isinstance(refused.value, Ambiguous)


def test_cutting_a_value_short_does_not_change_or_settle_it():
    assert read("Get Blue at 7:30 in the evening.", room="Blue", at="7:30")[0]["at"] == "19:30"
    with pytest.raises(Ambiguous):
        read("Get Blue next Friday", room="Blue", day="Friday")


@pytest.mark.parametrize("request_", ["Blue", "Blue, I said Blue", "Get Blue with {{secret:given.1}}"])
def test_a_request_that_makes_no_sound_phrasing_gives_none(request_):
    assert read(request_, room="Blue") == ({"room": "Blue"}, "")
