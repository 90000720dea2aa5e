"""Pages as plain as can be: no classes, no roles, no labels, and often no heading or message."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from tests.apps.app import App
from tests.apps.server import Reply, Request, redirect

FORM = '<form method="post" action="/add">Name: <input name="n"><br>Size: <input name="s"> <button>Add</button></form>'


@dataclass(kw_only=True)
class Names(App):
    """`answer` gives the reply to a name, having stored it or not. `{list}` and `{form}` stand for those in a page."""

    title = ""

    answer: Callable[["Names", str], str | Reply]
    start: str = "{list}{form}"

    def route(self, request: Request) -> Reply:
        reply = self.answer(self, request.fields["n"]) if request.method == "POST" else self.start
        if isinstance(reply, Reply):
            return reply
        items = "".join(f"<li>{escape(name[:20])}" for (name,) in self.writes)
        return Reply(reply.replace("{form}", FORM).replace("{list}", f"<ul>{items}</ul>"))

    def store(self, name: str, reply: str | Reply) -> str | Reply:
        self.writes.append((name,))
        return reply


@dataclass(kw_only=True)
class Records(App):
    """`row` is one record's markup, and `change` gives its new value from the old and the request's fields."""

    title = ""

    row: str
    change: Callable[[str, dict], str]
    around: str = "{}"
    redirects: bool = True

    def reset(self) -> None:
        super().reset()
        self.values = {"Ann": "Off", "Bo": "Off", "Cy": "On"}

    def route(self, request: Request) -> Reply:
        if name := request.fields.get("who"):
            self.values[name] = self.change(self.values[name], request.fields)
            self.writes.append((name, self.values[name]))
            if self.redirects:
                return redirect("/")
        return Reply(self.around.format("".join(self.row.format(n=n, v=v) for n, v in self.values.items())))
