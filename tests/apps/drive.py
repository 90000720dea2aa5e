"""A file list that works as a desktop's does: by context menu, double click and renaming in place."""

import json
from dataclasses import dataclass

from tests.apps.app import App
from tests.apps.server import Reply, Request

_SCRIPT = """
const list = document.querySelector("#files"), menu = document.querySelector("#menu");
let selected = files[0], age = 0;
function draw() {
  list.replaceChildren(...files.map(name => {
    const row = document.createElement("li");
    row.className = rowClass;
    row.innerHTML = `<span></span> <small>${ticking ? age++ : 0}s ago</small>`;
    row.firstChild.textContent = name;
    if (name === selected) row.firstChild.role = "button";
    row.ondblclick = () => post("/open", {name}).then(() => document.querySelector("h1").textContent = name);
    row.oncontextmenu = event => { event.preventDefault(); selected = name; draw(); menu.hidden = false; };
    return row;
  }));
}
function remove() {
  menu.hidden = true;
  post("/delete", {name: selected}).then(() => { files.splice(files.indexOf(selected), 1); draw(); });
}
function rename() {
  menu.hidden = true;
  const at = files.indexOf(selected), field = document.createElement("input");
  list.children[at].firstChild.replaceWith(field);
  field.focus();
  field.onkeydown = ({key}) => key === "Enter" && post("/rename", {name: selected, to: field.value})
    .then(() => { selected = files[at] = field.value; draw(); });
}
menu.children[0].onclick = () => rename();
menu.children[1].onclick = () => remove();
draw();
"""


@dataclass(kw_only=True)
class Drive(App):
    """The selected file's name is a button, and the others' are text."""

    title = "Drive"
    files: tuple[str, ...] = ("first.txt", "notes.txt", "plan.txt")
    row_class: str = ""
    ticking: bool = True
    """Each file's age differs every time that the list is drawn."""

    def route(self, request: Request) -> str | Reply:
        if request.method == "POST":
            self.writes.append((request.path[1:], *request.fields.values()))
            return Reply(status=204)
        return f"""<h1>Files</h1><ul><li><button>Shared</button></ul><ul id=files></ul>
            <ul id=menu role=menu hidden><li role=menuitem>Rename<li role=menuitem>Delete</ul>
            <script>const [files, rowClass, ticking] = {json.dumps([self.files, self.row_class, self.ticking])};
            {_SCRIPT}</script>"""
