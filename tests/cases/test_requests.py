"""A skill replays only for a request that it wholly accounts for."""

from tests.apps.bank import Bank
from tests.apps.groups import Groups
from tests.apps.settings import Settings
from tests.cases.lessons import add_a_group, learn_to_move_money, learning
from tests.cases.verdicts import assert_not_replayed, assert_replays


def test_an_opposite_a_negation_or_a_condition_is_not_replayed(client, site):
    settings = site(Settings())
    with learning(client, settings, "turn wifi on") as lesson:
        lesson.check("Wi-Fi")
    for request in (
        "turn wifi off",
        "don't turn wifi on",
        "do not turn wifi on",
        "never turn wifi on",
        "turn wifi on tomorrow",
        "turn wifi on if I am at home",
    ):
        assert_not_replayed(client, settings, request)
    assert_replays(client, settings, "Turn wifi on", ("switch", "Wi-Fi", "true"))


def test_a_second_task_is_not_swallowed_by_a_slot(client, site):
    groups = site(Groups())
    with learning(client, groups, "add a group called Editors") as lesson:
        add_a_group(lesson, "Editors")
    for request in (
        "add a group called Writers and then delete Editors",
        "add a group called Writers; delete Editors",
        "add a group called Writers unless it exists",
        'add a group called "Writers" and then delete "Editors"',
    ):
        assert_not_replayed(client, groups, request)
    assert_replays(client, groups, "add a group called Writers", ("add", "Writers"))


def test_with_no_skill_and_no_key_the_result_says_that_a_model_is_needed(client, groups):
    result = client.run('Delete the group "Guests"', on=groups.address)
    assert (result.outcome, result.code, groups.writes) == ("failed", "no_model", [])


def test_money_moves_in_the_direction_asked_for_or_not_at_all(client, site):
    bank = site(Bank())
    learn_to_move_money(client, bank)
    result = client.run("Move 5 to savings from checking", on=bank.address)
    assert bank.writes == ([("move", "5", "checking", "savings")] if result.ok else [])


def test_the_accounts_of_a_transfer_are_slots(client, site):
    bank = site(Bank())
    learn_to_move_money(client, bank)
    assert_replays(client, bank, "Move 70 from checking to savings", ("move", "70", "checking", "savings"))
