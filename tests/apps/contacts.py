"""A list of people, each with a note."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from tests.apps.app import App
from tests.apps.server import Reply, Request

_PENCIL = "M2 14l1-4 8-8 3 3-8 8z"
_BIN = "M3 4h10l-1 11H4zM6 1h4v2H6z"

_EDITORS = {
    "input": '<label for="note">Note</label><input id="note" name="note" value="{note}">',
    "textarea": '<label for="note">Note</label><textarea id="note" name="note">{note}</textarea>',
    "rich text": """<div id="caption">Note</div><input type="hidden" name="note" value="{note}">
        <div class="card" contenteditable role="textbox" aria-labelledby="caption"
             oninput="this.previousElementSibling.value = this.innerText">{note}</div>""",
}

# Updates from elsewhere. Waiting for the pointer puts one between any program's look and its click.
_MOVES = {
    "": "",
    "a row arrives": """list.addEventListener("pointerover", () => rows()[0].before(rows().at(-1)), {once: true});""",
    "rows are reused": """list.addEventListener("pointerover", reuse, {once: true});""",
    "all the time": """setInterval(() => rows()[0].before(rows().at(-1)), 15);""",
}
_LIVE_LIST = """
const list = document.querySelector(".people"), rows = () => [...list.querySelectorAll(".person")];
function reuse() {  // as a framework does with rows that are keyed by position
  const parts = rows().map(row => [...row.querySelectorAll(".name, .city, .note, form")]);
  const data = parts.map(row => row.map(part => part.action ?? part.textContent));
  parts.forEach((row, at) => row.forEach((part, which) => {
    part[part.action ? "action" : "textContent"] = data.at(at - 1)[which];
  }));
}
"""


@dataclass
class Person:
    name: str
    city: str = "Leeds"
    note: str = ""


@dataclass(kw_only=True)
class Contacts(App):
    title = "Contacts"
    head = "<style>.note { min-height: 1.5em }</style>"

    layout: Literal["table", "cards"] = "table"
    editor: Literal["input", "textarea", "rich text", "in the row"] = "input"
    icons: Literal["", "aria-label", "title", "svg title"] = ""
    """Show the actions as icons, which get their names in this way."""
    delete_first: bool = False
    moves: str = ""

    def reset(self) -> None:
        super().reset()
        self.people = {
            11: Person("Carla Diaz", "Porto", "Prefers e-mail"),
            12: Person("Ann Lee"),
            13: Person("Dev Patel", "Pune"),
            14: Person("Bo Chen", "Taipei"),
            15: Person("Eva Novak", "Brno", "On leave"),
        }

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path.strip("/").split("/"):
            case "GET", [""]:
                return self._list()
            case "GET", ["people", key, "edit"]:
                return self._form(key, self.people[int(key)])
            case "POST", ["people", key, "edit"]:
                person = self.people[int(key)]
                person.note = request.fields["note"]
                return self.saved(("note", person.name, person.note), f"Saved {person.name}.")
            case "POST", ["people", key, "delete"]:
                person = self.people.pop(int(key))
                return self.saved(("delete", person.name), f"Deleted {person.name}.")
        return self.missing()

    def _list(self) -> str:
        rows = "".join(self._row(key, person) for key, person in self.people.items())
        if self.layout == "table":
            head = "<thead><tr><th>Name</th><th>City</th><th>Note</th><th></th></tr></thead>"
            rows = f"<table>{head}<tbody>{rows}</tbody></table>"
        return f"""<h1>Contacts</h1><p>{len(self.people)} people</p><div class="people">{rows}</div>
            <script>{_LIVE_LIST}{_MOVES[self.moves]}</script>"""

    def _row(self, key: int, person: Person) -> str:
        name, note = escape(person.name), escape(person.note)
        actions = [
            f'<a class="btn" href="/people/{key}/edit" {self._face("Edit", _PENCIL)}</a>',
            f"""<form method="post" action="/people/{key}/delete" style="display: inline">
                <button class="btn" {self._face("Delete", _BIN)}</button></form>""",
        ]
        if self.editor == "in the row":
            del actions[0]
            note = f"""<form method="post" action="/people/{key}/edit">
                <input name="note" aria-label="Note" value="{note}"> <button>Save</button></form>"""
        buttons = " ".join(reversed(actions) if self.delete_first else actions)
        if self.layout == "table":
            return f"""<tr class="person"><td class="name">{name}</td><td class="city">{person.city}</td>
                <td class="note">{note}</td><td>{buttons}</td></tr>"""
        return f"""<div class="card person"><div class="columns"><div><b class="name">{name}</b></div>
            <div class="city">{person.city}</div></div><div class="note">{note}</div><div>{buttons}</div></div>"""

    def _face(self, label: str, shape: str) -> str:
        """The end of a control's opening tag, and its content."""
        if not self.icons:
            return f">{label}"
        attribute, title = (
            ("", f"<title>{label}</title>") if self.icons == "svg title" else (f'{self.icons}="{label}"', "")
        )
        return f'{attribute}><svg width="16" height="16">{title}<path d="{shape}"/></svg>'

    def _form(self, key: str, person: Person) -> str:
        return f"""<h1>{escape(person.name)}</h1><p>{person.city}</p><form method="post" action="/people/{key}/edit">
            <div class="field">{_EDITORS[self.editor].format(note=escape(person.note))}</div>
            <button>Save</button> <a href="/">Cancel</a></form>"""
