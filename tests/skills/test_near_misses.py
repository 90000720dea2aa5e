"""Requests that have a phrasing's words, and must still not replay."""

import pytest

from skillstream.errors import CompileError
from skillstream.schemas.slot import Slot
from skillstream.skills.compiler.wording import shortened
from skillstream.skills.requests.matching import match
from tests.skills.made import APP, WEDNESDAY, skill

X, Y = Slot("x", "text"), Slot("y", "text")


@pytest.mark.parametrize(
    ("phrasings", "slots", "fits", "misses"),
    [
        (["Deny {x} access", "Give {x} a ban"], [X], 'Give "Cy" a ban', ['Give "Cy" access', 'Deny "Cy" a ban']),
        (["Ordne den {x} dem {y} unter"], [X, Y], 'Ordne den "A" dem "B" unter', ['Ordne dem "A" den "B" unter']),
        (
            ["转账{x}元"],
            [Slot("x", "number")],
            "转账一万五千元",
            ["转账1万5元", "转账3万零5元", "转账三四百元", "转账10²元"],
        ),
        (["邀请{x}"], [Slot("x", "email")], "邀请bo@x.com", ["邀请bo@x.com，如果他还没有账号", "邀请bo@x.com?"]),
        (["创建群组{x}"], [X], "创建群组销售部", ["创建群组销售部接着关闭通知", "创建群组失败怎么办"]),
        (["Order {x}"], [X], "Order bread", ["Order bread weekly", "Order bread friday", "Order something"]),
        (["Add tags {x}"], [Slot("x", "text", many=True)], "Add tags blue and pink", ["Add tags blue and notify bob"]),
        (["Wecke mich um {x}"], [Slot("x", "time")], "Wecke mich um 6 Uhr nachts", ["Wecke mich um 7 Uhr nachts"]),
    ],
)
def test_a_near_miss_is_not_replayed(phrasings, slots, fits, misses):
    skills = [skill(*phrasings, slots=slots)]
    assert match(fits, APP, skills, WEDNESDAY).verdict == "full"
    assert [miss for miss in misses if match(miss, APP, skills, WEDNESDAY).verdict == "full"] == []


def test_an_optional_slot_takes_only_its_own_clause_with_it():
    assert shortened("Add {x} as an administrator with email {y}", ["y"]) == ["Add {x} as an administrator"]
    for phrasing in ("Remind me of {x} at {y} minutes before", "Add {x} urgently titled {y}"):
        with pytest.raises(CompileError, match="no clause of its own"):
            shortened(phrasing, ["y"])
