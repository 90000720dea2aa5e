"""A run reports what the server did, however slowly, rudely or silently it answers, and never writes twice."""

import pytest

from tests.apps.chat import Chat
from tests.cases.lessons import learning
from tests.cases.verdicts import assert_replays, assert_stops, impatient

REQUEST = 'Add a group called "Writers"'
WRITE = ("add", "Writers")

either_rendering = pytest.mark.parametrize(
    "groups", [{}, {"single_page": True}], ids=["server-rendered", "single-page"], indirect=True
)


@either_rendering
@pytest.mark.parametrize("refusal", ["alert", "by the field"])
def test_a_rejected_form_fails_with_the_apps_message(client, groups, refusal):
    groups.refusal = refusal
    message = "A group called Admins already exists."
    result = assert_stops(client, groups, 'Add a group called "Admins"', "app_refused", naming=message)
    assert result.outcome == "failed"


def test_refusals_do_not_count_against_the_skill(client, groups):
    for _ in range(5):
        assert_stops(client, groups, 'Add a group called "Admins"', "app_refused", naming="already exists")
    assert_replays(client, groups, REQUEST, WRITE)


@either_rendering
def test_a_server_that_takes_two_seconds_a_reply_is_waited_for(client, groups):
    groups.delay = 2
    assert_replays(client, groups, REQUEST, WRITE)


@pytest.mark.parametrize("groups", [{"single_page": True}], ids=["single-page"], indirect=True)
def test_content_that_arrives_well_after_the_load_is_waited_for(client, groups):
    groups.boot = 2
    assert_replays(client, groups, REQUEST, WRITE)


@either_rendering
@pytest.mark.parametrize("fault", ["drop", "silence", "500", "redirect to 502", "redirect to 404"])
def test_a_save_whose_reply_is_lost_or_an_error_is_unknown_and_not_repeated(client, groups, fault):
    groups.after_saving = fault
    result = client.run(REQUEST, on=impatient(groups))
    assert groups.writes == [WRITE]
    assert groups.submissions == 1
    assert (result.outcome, result.ok, len(result.effects)) == ("unknown", False, 1), result.reason


@pytest.fixture(params=[False, True], ids=["server-rendered", "single-page"])
def chat(request, client, site):
    """A chat that already shows one "Hello"."""
    app = site(Chat(single_page=request.param))
    with learning(client, app, 'Send the message "On my way"', text="On my way") as lesson:
        lesson.type("Message", "On my way")
        lesson.click("Send")
    assert_replays(client, app, 'Send the message "Hello"', ("say", "Hello"))
    return app


def test_the_same_message_is_sent_a_second_time(client, chat):
    assert_replays(client, chat, 'Send the message "Hello"', ("say", "Hello"))


def test_the_first_message_does_not_confirm_a_second_that_was_lost(client, chat):
    chat.loses_messages = True
    result = client.run('Send the message "Hello"', on=impatient(chat))
    assert chat.writes == [("say", "Hello")]
    assert result.outcome == "unknown", result.reason
