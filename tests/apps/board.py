"""A task board drawn wholly by its script, from JSON, with hash routes and controls that are plain divs."""

import json
from dataclasses import dataclass

from tests.apps.app import App
from tests.apps.server import Reply, Request

_SCRIPT = """<div id="root"></div><script>
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
async function draw() {
  const projects = await (await fetch("/api/projects")).json(), name = decodeURIComponent(location.hash.slice(2));
  root.replaceChildren(...name ? project(name, projects[name]) : overview(projects));
}
const overview = projects => [
  make("h1", {}, "Projects"),
  ...Object.keys(projects).map(
    name => make("div", {className: "card tap", onclick: () => location.hash = `/${name}`}, name)),
];
function project(name, cards) {
  const title = make("input", {placeholder: "Card title"});
  const add = async () => { await post("/api/cards", {project: name, title: title.value}); draw(); };
  return [
    make("h1", {}, name), ...cards.map(card => make("div", {className: "card"}, card)),
    title, make("div", {className: "card tap", onclick: add}, "Add card"),
  ];
}
addEventListener("hashchange", draw);
draw();
</script>"""


@dataclass(kw_only=True)
class Board(App):
    title = "Board"
    head = "<style>.tap { cursor: pointer }</style>"

    def reset(self) -> None:
        super().reset()
        self.projects = {"Apollo": ["Book the room"], "Borealis": [], "Cassini": ["Draft the plan", "Hire"]}

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path:
            case "GET", "/":
                return _SCRIPT
            case "GET", "/api/projects":
                return Reply(json.dumps(self.projects), headers={"Content-Type": "application/json"})
            case "POST", "/api/cards":
                self.projects[request.fields["project"]].append(request.fields["title"])
                self.writes.append(("card", request.fields["project"], request.fields["title"]))
                return Reply(status=201)
        return self.missing()
