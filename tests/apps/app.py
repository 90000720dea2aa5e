"""What the small apps share: a frame round each page, a single-page mode, and a record of every write."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from typing import ClassVar

from tests.apps.server import Reply, Request, redirect

_STYLE = """
body { font: 15px/1.5 sans-serif; margin: 0 }
header, footer { display: flex; gap: 16px; padding: 10px 24px; background: #eef }
main { padding: 8px 24px; min-height: 320px }
td, th { padding: 6px 12px; text-align: left }
.field { margin: 10px 0 } .field > label { display: block }
.columns { display: flex; gap: 24px }
.card { border: 1px solid #ccc; border-radius: 6px; margin: 8px 0; padding: 8px; max-width: 480px }
.alert { padding: 8px; background: #dfd } .alert-danger { background: #fdd } .invalid-feedback { color: #c00 }
.toast { position: fixed; right: 16px; top: 56px }
"""

_SINGLE_PAGE = """
const main = document.querySelector("main");
async function visit(address, options) {
  try {
    const reply = await fetch(address, {...options, headers: {"X-Requested-With": "fetch"}});
    if (reply.status >= 500 || reply.status == 404) throw new Error(reply.statusText);
    main.innerHTML = await reply.text();
    if (reply.url != location.href) history.pushState(null, "", reply.url);
  } catch {
    main.insertAdjacentHTML(
      "beforeend", '<div class="toast alert alert-danger" role="alert">Something went wrong. Please try again.</div>');
  }
}
addEventListener("click", event => {
  const link = event.target.closest("a[href]");
  if (link && !event.defaultPrevented) { event.preventDefault(); visit(link.href); }
});
addEventListener("submit", event => {
  event.preventDefault();
  visit(event.target.action, {method: "POST", body: new URLSearchParams(new FormData(event.target, event.submitter))});
});
addEventListener("popstate", () => visit(location.href));
setTimeout(() => visit(location.href), bootMilliseconds);
"""

_POST = """const post = (path, fields) => fetch(path, {method: "POST", body: new URLSearchParams(fields)});"""


@dataclass(kw_only=True)
class App:
    """A web app. Its fields are variations, which a test may switch while it is being served."""

    title: ClassVar[str]
    head: ClassVar[str] = ""
    """The app's own styles and scripts."""

    single_page: bool = False
    """Serve an empty shell that fetches each view and each form's reply, and never loads another page."""
    boot: float = 0
    """Seconds before that shell asks for its first view."""
    delay: float = 0
    """Seconds that each reply takes."""
    clock: Callable[[], float] = time.time
    """For the time of day in each page's footer."""
    address: str = field(default="", init=False)

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Put the data back as it began. Variations stay."""
        self.writes: list[tuple] = []
        """Every change that the server made, in order."""
        self._notice = ""

    def route(self, request: Request) -> str | Reply | None:
        """A view's markup, a whole reply, or None to drop the connection."""
        raise NotImplementedError

    def respond(self, request: Request) -> Reply | None:
        time.sleep(self.delay)
        if self.single_page and request.headers.get("Sec-Fetch-Mode") == "navigate":
            script = f"<script>const bootMilliseconds = {self.boot * 1000}; {_SINGLE_PAGE}</script>"
            return Reply(self._frame("<p>Loading…</p>") + script)
        reply = self.route(request)
        return self.view(reply) if isinstance(reply, str) else reply

    def view(self, markup: str, status: int = 200) -> Reply:
        notice, self._notice = self._notice, ""
        if notice:
            markup = f'<div class="alert alert-success" role="status">{escape(notice)}</div>{markup}'
        return Reply(markup if self.single_page else self._frame(markup), status)

    def saved(self, write: tuple, notice: str = "", then: str = "/") -> Reply:
        """Record a write, and send the browser to a view that announces it."""
        self.writes.append(write)
        self._notice = notice
        return redirect(then)

    def missing(self) -> Reply:
        return Reply("<title>404 Not Found</title><h1>Not Found</h1>", 404)

    def _frame(self, markup: str) -> str:
        made = time.strftime("%H:%M:%S", time.gmtime(self.clock()))
        return f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>{self.title} · Acme</title>
            <link rel="icon" href="data:,"><style>{_STYLE}</style><script>{_POST}</script>{self.head}
            <header><b>Acme</b><nav><a href="/">Home</a> <a href="/help">Help</a></nav></header>
            <main>{markup}</main>
            <footer><small>© Acme Ltd. Page made at {made}.</small></footer>"""
