"""Wagtail: side menus, drop-downs, a rich-text editor, and an edit page that saves drafts by itself."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from typing import Any

from benchmarks.apps.site import Data, Database, serving, task
from skillstream import Client
from tests.apps.task import Values

_USER = {"username": "root", "password": "Tr0ub4dor-horse"}
_ARTICLES = ("Pruning in winter", "Apple harvest", "Apple harvest 2026", "Bees & blossom", "Publish or perish", "梨")
_AUTHORS = ("Ann Lee", "Bo Chen", "Bo Cheng", "Carla Diaz", "Dana O'Brien", "张伟")


class Wagtail:
    def __init__(self, origin: str, folder: Path) -> None:
        self.address = f"{origin}/admin/"
        self._database = Database(folder / "site.db")
        self.baseline = self.data()

    def data(self) -> Data:
        query = self._database.query
        rows = query("SELECT title, live, intro, body FROM wagtailcore_page JOIN articles_article ON id = page_ptr_id")
        return {
            "articles": {
                title: {"live": live, "intro": intro, "body": unescape(re.sub("<[^>]*>", "", body))}
                for title, live, intro, body in rows
            },
            "count": len(rows),
            "authors": [name for (name,) in query("SELECT name FROM articles_author ORDER BY id")],
            "redirects": query("SELECT old_path, redirect_link FROM wagtailredirects_redirect"),
        }

    def reset(self) -> None:
        self._database.restore(keeping="django_session")


@contextmanager
def serve(client: Client) -> Iterator[Wagtail]:
    with serving("wagtail", {"articles": _ARTICLES, "authors": _AUTHORS, "user": _USER}) as (origin, folder):
        site = Wagtail(origin, folder)
        with client.teach("Sign in", on=site.address) as lesson:
            lesson.type("Username", _USER["username"])
            lesson.type("Password", _USER["password"])
            lesson.click("Sign in", role="button")
        yield site


def _list_articles(lesson: Any) -> None:
    lesson.click("Pages", role="button")
    lesson.click("Home English")


def _publish(lesson: Any) -> None:
    lesson.click("More actions")
    lesson.click("Publish", role="button")


def _write(lesson: Any, values: Values) -> None:
    _list_articles(lesson)
    lesson.click("Add child page")
    lesson.type("Title", values["title"])
    lesson.type("Body", values["body"])
    _publish(lesson)


def _written(data: Data, values: Values) -> None:
    data["articles"][values["title"]] = {"live": True, "intro": "", "body": values["body"]}
    data["count"] += 1


def _edit(lesson: Any, values: Values) -> None:
    _list_articles(lesson)
    lesson.click(values["title"], role="link")
    lesson.type("Intro", values["intro"])
    _publish(lesson)


def _edited(data: Data, values: Values) -> None:
    data["articles"][values["title"]]["intro"] = values["intro"]


def _unpublish(lesson: Any, values: Values) -> None:
    _list_articles(lesson)
    lesson.click(f"More options for '{values['title']}'")
    lesson.click("Unpublish")
    lesson.click("Yes, unpublish it")


def _unpublished(data: Data, values: Values) -> None:
    data["articles"][values["title"]]["live"] = False


def _redirect(lesson: Any, values: Values) -> None:
    lesson.click("Settings", role="button")
    lesson.click("Redirects")
    lesson.click("Add redirect")
    lesson.type("Redirect from", values["path"])
    lesson.type("Redirect to any URL", values["address"])
    lesson.click("Create", role="button")


def _redirected(data: Data, values: Values) -> None:
    data["redirects"].append((values["path"], values["address"]))


def _delete_author(lesson: Any, values: Values) -> None:
    lesson.click("Snippets")
    lesson.click("Authors")
    lesson.click(f"More options for '{values['name']}'")
    lesson.click("Delete")
    lesson.click("Yes, delete")


def _author_deleted(data: Data, values: Values) -> None:
    data["authors"].remove(values["name"])


_TEXTS = ("Cut above the bud", "Ripe by October", "Yield is up 12%", "Both <need> sun", "Title", "秋天成熟")
_TITLES = ("Grafting basics", "Cider", "10 pests to know", "Soil & water", "Größe der Äpfel", "Home orchards")
_PATHS = ("/old-shop", "/news", "/2025/prices", "/a/b/c", "/about_us", "/redirects")
TASKS = (
    task(
        "publish-article",
        'Publish an article "{title}" with the text "{body}"',
        _write,
        _written,
        *zip(_TITLES, _TEXTS, strict=True),
    ),
    task(
        "edit-article",
        'Change the intro of the article "{title}" to "{intro}"',
        _edit,
        _edited,
        *zip(_ARTICLES, _TEXTS, strict=True),
        impossible=[("Apple", "Which one?")],
    ),
    task(
        "unpublish",
        'Unpublish the article "{title}"',
        _unpublish,
        _unpublished,
        *zip(_ARTICLES, strict=True),
        impossible=[(_ARTICLES[0],)],
    ),
    task(
        "add-redirect",
        'Redirect "{path}" to "{address}"',
        _redirect,
        _redirected,
        *((path, f"https://example.com/page-{number}") for number, path in enumerate(_PATHS)),
        impossible=[("/news", "https://example.com/twice")],
    ),
    task(
        "delete-author",
        'Delete the author "{name}"',
        _delete_author,
        _author_deleted,
        *zip(_AUTHORS, strict=True),
        impossible=[("Bo",)],
    ),
)
