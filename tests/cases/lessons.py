"""The lessons that several cases begin with."""

from collections.abc import Iterator
from contextlib import contextmanager

from skillstream import Client, Target
from tests.apps.app import App
from tests.apps.bank import PASSWORDS, Bank
from tests.apps.contacts import Contacts
from tests.apps.groups import Groups


@contextmanager
def learning(client: Client, app: App, instruction: str, origins: tuple[str, ...] = (), **slots: str) -> Iterator:
    """A lesson that must pass the gate, and that leaves the app's data as it began.

    There is no `verify` hook here or in the runs that follow, so whatever they report is the product's own judgement.
    """
    target = Target(app.address, reset=lambda _: app.reset(), origins=origins)
    with client.teach(instruction, on=target, slots=slots or None) as lesson:
        yield lesson
    assert lesson.skill is not None, f"The lesson was rejected: {lesson.reason}"
    app.reset()


def learn_to_set_a_note(client: Client, contacts: Contacts) -> None:
    instruction = 'Set the note of "Ann Lee" to "Call back"'
    with learning(client, contacts, instruction, person="Ann Lee", note="Call back") as lesson:
        if contacts.editor == "in the row":
            lesson.type("Note", "Call back", near="Ann Lee")
            lesson.click("Save", near="Ann Lee")
        else:
            lesson.click("Edit", near="Ann Lee")
            lesson.type("Note", "Call back")
            lesson.click("Save")


def add_a_group(lesson, name: str, description: str = "") -> None:
    lesson.click("New group")
    lesson.type("Name", name)
    if description:
        lesson.type("Description", description)
    lesson.click("Save", role="button")


def learn_to_add_a_group(client: Client, groups: Groups) -> None:
    with learning(client, groups, 'Add a group called "Editors"', name="Editors") as lesson:
        add_a_group(lesson, "Editors")


def sign_in(lesson, user: str, password: str) -> None:
    lesson.type("Username", user)
    lesson.type("Password", password)
    lesson.click("Sign in")


def log_in_as(user: str, password: str = "") -> str:
    return f'Log in as "{user}" with password "{password or PASSWORDS[user]}"'


def learn_to_log_in(client: Client, bank: Bank) -> None:
    with learning(client, bank, log_in_as("ann")) as lesson:
        sign_in(lesson, "ann", PASSWORDS["ann"])


def learn_to_move_money(client: Client, bank: Bank) -> None:
    learn_to_log_in(client, bank)
    with learning(client, bank, "Move 5 from savings to checking") as lesson:
        lesson.click("Make a transfer")
        lesson.type("Amount", "5")
        lesson.select("From", "Savings")
        lesson.select("To", "Checking")
        lesson.click("Transfer", role="button")
