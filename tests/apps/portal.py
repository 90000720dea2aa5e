"""A feedback form that is not in the page's own document."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from tests.apps.app import App
from tests.apps.server import Reply, Request

_FORM = """<form method="post" action="/form"><label>Comment <input name="comment"></label>
    <button>Send</button></form>"""

_COMPONENTS = """<feedback-box></feedback-box><script>
customElements.define("text-field", class extends HTMLElement {
  connectedCallback() {
    this.attachShadow({mode: "open"}).innerHTML = '<label for="control"><slot></slot></label> <input id="control">';
  }
  get value() { return this.shadowRoot.querySelector("input").value; }
});
customElements.define("feedback-box", class extends HTMLElement {
  connectedCallback() {
    const root = this.attachShadow({mode: "open"});
    root.innerHTML = '<text-field>Comment</text-field> <button>Send</button><p role="status"></p>';
    root.querySelector("button").onclick = async () => {
      const comment = root.querySelector("text-field").value;
      await post("/form", {comment});
      root.querySelector("p").textContent = `Thank you for saying: ${comment}`;
    };
  }
});
</script>"""


@dataclass(kw_only=True)
class Portal(App):
    title = "Portal"

    place: Literal["frame", "frame from another site", "shadow root", "new tab", "pop-up window"]

    @property
    def other_site(self) -> str:
        """This server under a name that the browser isolates in a process of its own."""
        return self.address.replace("127.0.0.1", "localhost")

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path:
            case "GET", "/":
                return f"<h1>Portal</h1><p>Tell us what you think.</p>{self._embedding()}"
            case "GET", "/form":
                return Reply(f"<!doctype html><title>Feedback</title>{_FORM}")
            case "POST", "/form":
                self.writes.append(("comment", request.fields["comment"]))
                thanks = f"Thank you for saying: {escape(request.fields['comment'])}"
                return Reply(f"<!doctype html><title>Feedback</title><p>{thanks}</p>")
        return self.missing()

    def _embedding(self) -> str:
        frame = '<iframe src="{}form" width="420" height="160" style="margin: 40px 90px"></iframe>'
        return {
            "frame": frame.format("/"),
            "frame from another site": frame.format(self.other_site),
            "shadow root": _COMPONENTS,
            "new tab": '<a href="/form" target="_blank">Give feedback</a>',
            "pop-up window": """<button onclick="window.open('/form', 'feedback', 'popup')">Give feedback</button>""",
        }[self.place]
