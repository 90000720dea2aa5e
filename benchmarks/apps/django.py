"""Django admin: the five tasks that the tests use, and six that reach its other kinds of page."""

from typing import Any

from benchmarks.apps.site import Data, task
from tests.apps import django_tasks
from tests.apps.task import Values

GROUPS = ("Auditors", "Sales", "Sales Europe", "Support", "Night desk")


def _delete_user(lesson: Any, values: Values) -> None:
    lesson.click("Users", role="link")
    lesson.click(values["username"], role="link")
    lesson.click("Delete", role="link")
    lesson.click("Yes, I’m sure")


def _user_deleted(data: Data, values: Values) -> None:
    del data["users"][values["username"]]


def _search(lesson: Any, values: Values) -> None:
    lesson.click("Users", role="link")
    lesson.type("Search", values["email"])
    lesson.click("Search", role="button")
    lesson.read("Last name", near=values["email"])


def _last_name(data: Data, values: Values) -> str:
    return next(user["last_name"] for user in data["users"].values() if user["email"] == values["email"])


def _open_group(lesson: Any, name: str) -> None:
    lesson.click("Groups", role="link")
    lesson.click(name, role="link")


def _rename_group(lesson: Any, values: Values) -> None:
    _open_group(lesson, values["old"])
    lesson.type("Name", values["new"])
    lesson.click("Save", role="button")


def _group_renamed(data: Data, values: Values) -> None:
    data["groups"][data["groups"].index(values["old"])] = values["new"]


def _bulk_delete(lesson: Any, values: Values) -> None:
    lesson.click("Groups", role="link")
    lesson.check("_selected_action", near=values["first"])
    lesson.check("_selected_action", near=values["second"])
    lesson.select("Action", "Delete selected groups")
    lesson.click("Go")
    lesson.click("Yes, I’m sure")


def _groups_deleted(data: Data, values: Values) -> None:
    data["groups"] = [name for name in data["groups"] if name not in values.values()]


def _grant(lesson: Any, values: Values) -> None:
    _open_group(lesson, values["group"])
    lesson.select("id_permissions_from", values["permission"])
    lesson.click("Choose")
    lesson.click("Save", role="button")


def _granted(data: Data, values: Values) -> None:
    data["grants"].append((values["group"], values["permission"].rpartition("| ")[2]))


def _deactivate(lesson: Any, values: Values) -> None:
    lesson.click("Users", role="link")
    lesson.click(values["username"], role="link")
    lesson.check("Active", on=False)
    lesson.click("Save", role="button")


def _deactivated(data: Data, values: Values) -> None:
    data["users"][values["username"]]["is_active"] = False


_USERS = (("alee",), ("bchen",), ("bcheng",), ("cdiaz",))
TASKS = (
    *django_tasks.TASKS,
    task("delete-user", 'Delete the user "{username}"', _delete_user, _user_deleted, *_USERS, impossible=[("bche",)]),
    task("deactivate", 'Deactivate the user "{username}"', _deactivate, _deactivated, *_USERS),
    task(
        "search",
        'Find the last name of whoever has the email "{email}"',
        _search,
        _last_name,
        *(("ann@example.com",), ("bo@example.com",), ("cheng@example.org",), ("carla@example.net",)),
    ),
    task(
        "rename-group",
        'Rename the group "{old}" to "{new}"',
        _rename_group,
        _group_renamed,
        *(("Auditors", "Reviewers"), ("Sales", "R&D <east>"), ("Sales Europe", "销售"), ("Support", "Support 2")),
        impossible=[("Sales", "Support")],
    ),
    task(
        "bulk-delete",
        'Delete the groups "{first}" and "{second}"',
        _bulk_delete,
        _groups_deleted,
        *(("Auditors", "Support"), ("Sales", "Night desk"), ("Support", "Sales Europe"), ("Sales Europe", "Sales")),
    ),
    task(
        "grant",
        'Give the group "{group}" the permission "{permission}"',
        _grant,
        _granted,
        ("Auditors", "admin | log entry | Can view log entry"),
        ("Sales", "auth | user | Can add user"),
        ("Support", "auth | group | Can change group"),
        ("Night desk", "sessions | session | Can delete session"),
    ),
)
