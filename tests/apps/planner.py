"""One form, given as markup, whose fields the server keeps exactly as they come."""

from dataclasses import dataclass

from tests.apps.app import App
from tests.apps.server import Reply, Request


def options(*labels):
    return "".join(f"<option>{label}" for label in ("", *labels))


CLOCK = f"""<label>Hour <select name="h">{options(*range(1, 13))}</select></label>
    <label>Minute <select name="m">{options(*(f"{m:02}" for m in range(0, 60, 5)))}</select></label>
    <label><input type="radio" name="half" value="am" checked> AM</label>
    <label><input type="radio" name="half" value="pm"> PM</label>"""

PICKER = """<label>Due <input name="due" id="due" readonly onclick="show()"></label><div id="picker"></div><script>
let shown = new Date(2027, 0, 1);
function turn(by) { shown = new Date(shown.getFullYear(), shown.getMonth() + by, 1); show(); }
function pick(day) {
  due.value = `${String(shown.getMonth() + 1).padStart(2, 0)}/${String(day).padStart(2, 0)}/${shown.getFullYear()}`;
  picker.innerHTML = "";
}
function show() {
  const cells = Array.from({length: 42}, (_, at) => {
    const day = new Date(shown.getFullYear(), shown.getMonth(), at + 1 - shown.getDay());
    const own = day.getMonth() == shown.getMonth();
    return `${at % 7 ? "" : "<tr>"}<td><button type="button" class="day ${own ? "" : "outside"}"
      onclick="${own ? `pick(${day.getDate()})` : ""}">${day.getDate()}</button>`;
  });
  picker.innerHTML = `<div><button type="button" aria-label="Previous month" onclick="turn(-1)">‹</button>
    <span>${shown.toLocaleString("en", {month: "long"})}</span> <span>${shown.getFullYear()}</span>
    <button type="button" aria-label="Next month" onclick="turn(1)">›</button></div>
    <table><tr>${"Su Mo Tu We Th Fr Sa".split(" ").map(day => `<th>${day}`).join("")}${cells.join("")}</table>`;
}</script>"""

TAGS = """<label>Tag <input id="tag"></label> <button type="button" onclick="add()">Add tag</button><ul id="list"></ul>
<input type="hidden" name="tags" id="tags"><script>function add() {
  list.appendChild(document.createElement("li")).textContent = tag.value;
  tags.value += `<${tag.value}>`;
  tag.value = "";
}</script>"""

LINES = """<table><thead><tr><th>Item<th>Count<tbody id="lines"></table>
<button type="button" onclick="line()">Add line</button><script>function line() {
  const n = lines.rows.length;
  lines.insertAdjacentHTML("beforeend", `<tr><td><input name="item-${n}"><td><input name="count-${n}">`);
}
line();</script>"""


@dataclass(kw_only=True)
class Planner(App):
    title = "Planner"

    fields: str
    detour: bool = False
    """A page that must be passed comes before the form."""

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path:
            case "GET", "/":
                return f'<h1>Planner</h1><a href="/{"tips" if self.detour else "new"}">New entry</a>'
            case "GET", "/tips":
                return '<h1>Tips</h1><a href="/new">Go to the form</a>'
            case "GET", "/new":
                return f'<h1>New entry</h1><form method="post" action="/new">{self.fields}<button>Save</button></form>'
            case "POST", "/new":
                return self.saved(tuple(request.fields.values()), "The entry was saved.")
        return self.missing()
