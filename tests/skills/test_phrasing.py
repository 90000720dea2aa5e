"""A request against one phrasing: values, lists and records."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from skillstream.schemas.slot import Slot
from skillstream.skills.requests.phrasing import check_values, parse
from tests.skills.made import WEDNESDAY

NAMES = Slot("names", "text", proper=True, many=True)
LINES = Slot("lines", "record", fields=(Slot("count", "number"), Slot("item", "text")), phrasing="{count} of {item}")


def read(request, phrasing, *slots):
    return parse(request, phrasing, slots, moment=WEDNESDAY)


@pytest.mark.parametrize(
    "items", ['"Ann", "Bo" and "Eva"', "Ann, Bo, and Eva", "Ann, Bo und Eva", "Ann、Bo和Eva", "Ann; Bo\nEva"]
)
def test_a_list_is_cut_at_its_separators(items):
    assert read(f"Invite {items}", "Invite {names}", NAMES).values == {"names": ["Ann", "Bo", "Eva"]}


def test_a_separator_inside_a_value_is_not_a_cut():
    assert read('Invite "Lee, Ann" and "R and D"', "Invite {names}", NAMES).values["names"] == ["Lee, Ann", "R and D"]
    days = read("Block March 5, 2028, tomorrow", "Block {days}", Slot("days", "date", many=True))
    assert days.values["days"] == ["2028-03-05", "2027-02-11"]
    assert read("Add 1,5, 2", "Add {sums}", Slot("sums", "number", many=True)).values["sums"] == ["1.5", "2"]


@pytest.mark.parametrize(
    "items", ["Ann and promote Bo", "Ann and then Bo", "Ann, Bo but not Eva", '"Ann" and delete "Bo"', "Ann and all"]
)
def test_a_list_hides_no_second_task(items):
    assert read(f"Invite {items}", "Invite {names}", NAMES).doubt


def test_records_are_read_by_their_own_phrasing():
    found = read('Bill two of "Nuts, salted"; 1.234,50 of Tea and 3 of Milk', "Bill {lines}", LINES)
    assert [(line["count"], line["item"]) for line in found.values["lines"]] == [
        ("2", "Nuts, salted"),
        ("1234.50", "Tea"),
        ("3", "Milk"),
    ]
    assert "not worded as one of lines" in read("Bill 2 of Tea and Milk", "Bill {lines}", LINES).doubt
    assert read("Bill 2 of Tea, 1.234 of Milk", "Bill {lines}", LINES).ambiguous


def test_neighbouring_slots_are_told_apart_by_their_types():
    found = read("设置明天6点的闹钟", "设置{day}{at}的闹钟", Slot("day", "date"), Slot("at", "time"))
    assert found.values == {"day": "2027-02-11", "at": "06:00"}


def test_a_value_is_ambiguous_only_if_nothing_else_is_in_doubt():
    slots = Slot("at", "time"), Slot("name", "text")
    assert read("At 7 call Ann", "At {at} call {name}", *slots).ambiguous
    other = read("At 7 call Ann and then Bo", "At {at} call {name}", *slots)
    assert other.doubt
    assert not other.ambiguous


def test_text_that_splits_two_ways_is_doubted():
    assert "more than one way" in read("Add Ann Lee Chen", "Add {a} {b}", Slot("a", "text"), Slot("b", "text")).doubt


@pytest.mark.parametrize("value", ["a " * 5_000, '"a", ' * 2_000, " " * 10_000 + "x", "1," * 5_000, "to " * 3_000])
def test_a_huge_request_is_refused(value):
    found = read(f"Move {value} to x to", "Move {names} to {lines} to", NAMES, LINES)
    assert found.doubt


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"lines": []},
        {"lines": "2 of Tea"},
        {"lines": ["2 of Tea"]},
        {"lines": [{"count": "2"}]},
        {"lines": [{"count": "two", "item": "Tea"}]},
        {"lines": [{"count": "2", "item": "{{secret:BANK}}"}]},
        {"lines": [{"count": "2", "item": "Tea"}], "due": "tomorrow"},
        {"lines": [{"count": "2", "item": "Tea"}], "due": ["2027-01-01"]},
    ],
)
def test_values_of_the_wrong_shape_are_found_out(values):
    slots = [LINES, Slot("due", "date", optional=True)]
    assert check_values(slots, {"lines": [{"count": "1.234", "item": "Tea"}]}, "") == ""
    assert check_values(slots, values, "")


@seed(4)
@settings(deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from(["a", "B", " and ", ", ", "'", "张", "{x}", ";"]), min_size=1, max_size=6), min_size=1
    )
)
def test_quoted_items_come_back_as_they_were(parts):
    items = ["".join(each) for each in parts]
    assert read("Invite " + ", ".join(f"“{item}”" for item in items), "Invite {names}", NAMES).values == {
        "names": items
    }
