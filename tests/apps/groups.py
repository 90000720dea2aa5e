"""A list of groups and a form that adds one, with the ways in which a form and its server can change."""

import time
import zlib
from dataclasses import dataclass
from html import escape
from typing import Literal

from tests.apps.app import App
from tests.apps.server import Reply, Request, redirect

_SILENCE = 5
"""Seconds. Longer than a test waits for a run that cannot be confirmed."""


@dataclass(kw_only=True)
class Groups(App):
    title = "Groups"

    button: str = "Save"
    name_attributes: str = ""
    """More attributes for the Name field."""
    cover: str = ""
    """Markup that lies over the form."""
    build: int = 0
    """Above 0, the form's ids and classes are generated from it. Above 1, each control also gains a wrapper."""
    refusal: Literal["alert", "by the field"] = "alert"
    after_saving: Literal["list", "drop", "silence", "500", "redirect to 502", "redirect to 404"] = "list"

    def reset(self) -> None:
        super().reset()
        self.groups = {"Admins": "Run the site", "Guests": "May only read"}
        self.submissions = 0
        """Counts the refused ones too, such as a second try at one name."""

    def route(self, request: Request) -> str | Reply | None:
        match request.method, request.path:
            case "GET", "/":
                return self._list()
            case "GET", "/new":
                return self._form()
            case "POST", "/new":
                return self._add(request.fields["name"], request.fields["description"])
            case "POST", "/agree":
                self.writes.append(("agree", request.fields["to"]))
                return Reply(status=204)
            case "GET", "/outage":
                return Reply("<title>502 Bad Gateway</title><h1>502 Bad Gateway</h1>", 502)
        return self.missing()

    def _add(self, name: str, description: str) -> Reply | None:
        self.submissions += 1
        if name in self.groups:
            form = self._form(name, f"A group called {name} already exists.")
            return self.view(form, 422 if self.single_page else 200)
        self.groups[name] = description
        write = ("add", name, description) if description else ("add", name)
        if self.after_saving == "list":
            return self.saved(write, f"Added the group {name}.")
        self.writes.append(write)
        match self.after_saving:
            case "500":
                return self.view('<div class="alert alert-danger" role="alert">Error: something went wrong.</div>', 500)
            case "redirect to 502":
                return redirect("/outage")
            case "redirect to 404":
                return redirect("/moved")
            case "silence":
                time.sleep(_SILENCE)
        return None

    def _list(self) -> str:
        rows = "".join(f"<tr><td>{escape(name)}</td><td>{escape(text)}</td></tr>" for name, text in self.groups.items())
        return f"""<h1>Groups</h1><p><a class="{self._token("btn")}" href="/new">New group</a></p>
            <table><tr><th>Name</th><th>Description</th></tr>{rows}</table>"""

    def _form(self, name: str = "", error: str = "") -> str:
        alert = hint = ""
        if error and self.refusal == "alert":
            alert = f'<div class="alert alert-danger" role="alert">{escape(error)}</div>'
        elif error:
            hint = f'<div class="invalid-feedback">{escape(error)}</div>'
        button = f"""<button id="{self._token("primary")}" class="{self._token("btn-primary")}" name="commit">
            {self.button}</button>"""
        return f"""<h1>New group</h1>{alert}<form method="post" action="/new">
            {self._field("Name", f'value="{escape(name)}" {self.name_attributes}')}{hint}{self._field("Description")}
            {self._wrap(button)} <a href="/">Cancel</a></form>{self.cover}"""

    def _field(self, label: str, attributes: str = "") -> str:
        key = self._token(label.lower())
        control = f'<input id="{key}" class="{self._token("form-control")}" name="{label.lower()}" {attributes}>'
        return f'<div class="field"><label for="{key}">{label}</label>{self._wrap(control)}</div>'

    def _token(self, word: str) -> str:
        return f"css-{zlib.crc32(f'{word}{self.build}'.encode()):x}" if self.build else word

    def _wrap(self, control: str) -> str:
        if self.build < 2:
            return control
        return f'<div id="{self._token(control)}"><span class="{self._token("wrapper")}">{control}</span></div>'
