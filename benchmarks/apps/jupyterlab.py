"""JupyterLab: one page with menus, context menus, code editors and a kernel behind a WebSocket."""

import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.apps.site import Data, serving, task
from skillstream import Client
from tests.apps.task import Values

_FILES = ("notes.txt", "plan.txt", "plan 2.txt", "old plan.txt", "résumé.txt", "2026.txt")


class JupyterLab:
    def __init__(self, origin: str, folder: Path, token: str) -> None:
        self.address = f"{origin}/lab?reset"  # or each run would begin with the tabs that the last one left
        self._origin, self._folder, self._files, self._token = origin, folder, folder / "files", token
        self.reset()
        self.baseline = self.data()

    def data(self) -> Data:
        """Each file's text, each notebook's cells, and None for each folder."""
        paths = (path for path in self._files.rglob("*") if ".ipynb_checkpoints" not in path.parts)
        return {str(path.relative_to(self._files)): _content(path) for path in paths}

    def reset(self) -> None:
        for session in json.loads(self._call("GET", "sessions")):
            self._call("DELETE", f"sessions/{session['id']}")
        for path in (*self._files.iterdir(), *self._folder.glob("spaces/*")):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for lines, name in enumerate(_FILES):
            (self._files / name).write_text("To do\n" * lines + "The end")

    def _call(self, method: str, path: str) -> bytes:
        request = Request(f"{self._origin}/api/{path}", None, {"Authorization": f"token {self._token}"}, method=method)
        with build_opener(ProxyHandler({})).open(request) as reply:
            return reply.read()


def _content(path: Path) -> object:
    if path.suffix == ".ipynb":
        cells = (cell for cell in json.loads(path.read_text())["cells"] if cell["source"])
        return [("".join(c["source"]), ["".join(out["data"]["text/plain"]) for out in c["outputs"]]) for c in cells]
    return None if path.is_dir() else path.read_text()


@contextmanager
def serve(client: Client) -> Iterator[JupyterLab]:
    token = secrets.token_hex()
    with serving("jupyterlab", {"token": token}) as (origin, folder):
        site = JupyterLab(origin, folder, token)
        with client.teach("Sign in", on=site.address) as lesson:
            lesson.type("Password or token", token)
            lesson.click("Log in", role="button")
        yield site


def _name(lesson: Any, name: str) -> None:
    lesson.type(None, name)
    lesson.press("Enter")


def _new_folder(lesson: Any, values: Values) -> None:
    lesson.expect("Notebook")  # the launcher comes last, and takes the focus
    lesson.click("New Folder")
    _name(lesson, values["name"])


def _folder_made(data: Data, values: Values) -> None:
    data[values["name"]] = None


def _rename(lesson: Any, values: Values) -> None:
    lesson.right_click(values["old"])
    lesson.click("Rename F2")
    _name(lesson, values["new"])


def _renamed(data: Data, values: Values) -> None:
    data[values["new"]] = data.pop(values["old"])


def _delete(lesson: Any, values: Values) -> None:
    lesson.right_click(values["name"])
    lesson.click("Delete Del")
    lesson.click("Delete", role="button")


def _deleted(data: Data, values: Values) -> None:
    del data[values["name"]]


def _write(lesson: Any, values: Values) -> None:
    lesson.double_click(values["name"])
    lesson.type(None, values["text"])
    lesson.press("Control+s")


def _written(data: Data, values: Values) -> None:
    data[values["name"]] = values["text"]


def _notebook(lesson: Any, values: Values) -> None:
    lesson.click("Python 3 (ipykernel)", near="Notebook")
    lesson.type(None, values["code"])
    lesson.press("Shift+Enter")
    lesson.read("[1]", role="text", name="output")
    lesson.press("Control+s")
    lesson.type(None, values["name"])
    lesson.click("Rename and Save")


def _notebook_made(data: Data, values: Values) -> str:
    data[values["name"]] = [(values["code"], [_OUTPUTS[values["code"]]])]
    return _OUTPUTS[values["code"]]


_NEW_NAMES = ("minutes.txt", "plan 3.txt", "a&b.txt", "计划.txt", "cv.txt", "2027.md")
_TEXTS = ("Buy seeds", "Call Bo (again)", "x = [1, 2]", "明天开会", "Save", "Prune, then water")
_OUTPUTS = {
    "sum(range(100))": "4950",
    "2 ** 64": "18446744073709551616",
    "'ab'.upper()": "'AB'",
    "import math; round(math.pi, 2)": "3.14",
    "sorted([3, 1, 2])": "[1, 2, 3]",
    "import time; time.sleep(1); 6 * 7": "42",
}
_NOTEBOOKS = ("gauss.ipynb", "big.ipynb", "upper case.ipynb", "π.ipynb", "sort2.ipynb", "plan.ipynb")
TASKS = (
    task(
        "new-folder",
        'Make a folder called "{name}"',
        _new_folder,
        _folder_made,
        *(("results",), ("raw data",), ("2027",), ("图表",), ("plan",), ("File",)),
    ),
    task(
        "rename",
        'Rename the file "{old}" to "{new}"',
        _rename,
        _renamed,
        *zip(_FILES, _NEW_NAMES, strict=True),
        impossible=[("minutes.txt", "cv.txt")],
    ),
    task("delete", 'Delete the file "{name}"', _delete, _deleted, *zip(_FILES, strict=True), impossible=[("File",)]),
    task("edit-file", 'Make the file "{name}" say "{text}"', _write, _written, *zip(_FILES, _TEXTS, strict=True)),
    task(
        "notebook",
        'Run "{code}" in a new notebook saved as "{name}"',
        _notebook,
        _notebook_made,
        *zip(_OUTPUTS, _NOTEBOOKS, strict=True),
    ),
)
