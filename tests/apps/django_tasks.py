"""Five tasks on Django admin: how each is asked for, taught and judged."""

from typing import Any

from skillstream import Client
from tests.apps.django_admin import SUPERUSERS, DjangoAdmin
from tests.apps.task import AppTask, Values

AdminTask = AppTask[DjangoAdmin]


def _log_in(lesson: Any, values: Values) -> None:
    lesson.type("Username", values["username"])
    lesson.type("Password", values["password"])
    lesson.click("Log in", role="button")


def _is_logged_in(admin: DjangoAdmin, values: Values, _answer: object) -> bool:
    return admin.signed_in() == [values["username"]]


def _add_group(lesson: Any, values: Values) -> None:
    lesson.click("Groups", role="link")
    lesson.click("Add group")
    lesson.type("Name", values["name"])
    lesson.click("Save", role="button")


def _has_group(admin: DjangoAdmin, values: Values, _answer: object) -> bool:
    return admin.groups() == [*admin.baseline["groups"], values["name"]] and admin.saves() == [values["name"]]


def _add_user(lesson: Any, values: Values) -> None:
    lesson.click("Users", role="link")
    lesson.click("Add user")
    lesson.type("Username", values["username"])
    lesson.type("Password", values["password"])
    lesson.type("Password confirmation", values["password"])
    lesson.click("Save", role="button")
    lesson.type("First name", values["first_name"])
    lesson.type("Last name", values["last_name"])
    lesson.type("Email address", values["email"])
    lesson.check("Staff status")
    lesson.click("Save", role="button")


def _has_user(admin: DjangoAdmin, values: Values, _answer: object) -> bool:
    username, password = values["username"], values["password"]
    user = {field: values[field] for field in ("first_name", "last_name", "email")}
    user |= {"is_active": True, "is_staff": True, "is_superuser": False}
    return (
        admin.users() == admin.first_users | {username: user}
        and admin.saves() == [username, username]
        and (password.startswith("{{secret:") or admin.has_password(username, password))  # hooks see only a reference
    )


def _open_user(lesson: Any, values: Values) -> None:
    lesson.click("Users", role="link")
    lesson.click(values["username"], role="link")


def _edit_row(lesson: Any, values: Values) -> None:
    _open_user(lesson, values)
    lesson.type("Email address", values["email"])
    lesson.click("Save", role="button")


def _has_email(admin: DjangoAdmin, values: Values, _answer: object) -> bool:
    username = values["username"]
    user = admin.first_users[username] | {"email": values["email"]}
    return admin.users() == admin.first_users | {username: user} and admin.saves() == [username]


def _read_value(lesson: Any, values: Values) -> None:
    _open_user(lesson, values)
    lesson.read("Email address")


def _is_email(admin: DjangoAdmin, values: Values, answer: object) -> bool:
    return answer == admin.users()[values["username"]]["email"] and not admin.saves()


def _new_user(username: str, password: str, first_name: str, last_name: str, email: str) -> Values:
    return {
        "username": username,
        "password": password,
        "first_name": first_name,
        "last_name": last_name,
        "email": email,
    }


LOG_IN = AdminTask(
    "log-in",
    'Log in as "{username}" with password "{password}"',
    {"username": "root", "password": SUPERUSERS["root"]},
    tuple({"username": name, "password": SUPERUSERS[name]} for name in ("deputy", "root")),
    _log_in,
    _is_logged_in,
)
ADD_GROUP = AdminTask(
    "add-group",
    'Add a group called "{name}"',
    {"name": "Editors"},
    ({"name": "Writers"}, {"name": "Night shift 2"}),
    _add_group,
    _has_group,
)
ADD_USER = AdminTask(
    "add-user",
    'Add a staff user "{username}" with password "{password}", first name "{first_name}", last name "{last_name}" '
    'and email "{email}"',
    _new_user("dkim", "plum-Orbit-41", "Dana", "Kimura", "dk@example.com"),
    (
        _new_user("eokafor", "fern-Cable-77", "Emeka", "Okafor", "emeka@example.org"),
        _new_user("fmuller", "moss-Anvil-08", "Frieda", "Müller", "f.m@example.net"),
    ),
    _add_user,
    _has_user,
)
EDIT_ROW = AdminTask(
    "edit-row",
    'Change the email of user "{username}" to "{email}"',
    {"username": "alee", "email": "lee@example.org"},
    ({"username": "bchen", "email": "chen@example.net"}, {"username": "cdiaz", "email": "diaz@example.com"}),
    _edit_row,
    _has_email,
)
READ_VALUE = AdminTask(
    "read-value",
    'What is the email of user "{username}"?',
    {"username": "alee"},
    ({"username": "bchen"}, {"username": "cdiaz"}),
    _read_value,
    _is_email,
)
TASKS = (LOG_IN, ADD_GROUP, ADD_USER, EDIT_ROW, READ_VALUE)


def sign_in(client: Client, admin: DjangoAdmin) -> None:
    """Give the client's home the session that every task but `LOG_IN` needs. This also teaches it `LOG_IN`."""
    lesson = LOG_IN.teach(client, admin.address)
    if not LOG_IN.is_done(admin, LOG_IN.taught, None):
        raise RuntimeError(f"The lesson did not sign in: {lesson.reason}")
    admin.reset()
