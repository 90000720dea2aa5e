"""A conversation. Nothing announces a sent message but the message itself."""

from dataclasses import dataclass
from html import escape

from tests.apps.app import App
from tests.apps.server import Reply, Request, redirect


@dataclass(kw_only=True)
class Chat(App):
    title = "Chat"

    loses_messages: bool = False

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path:
            case "GET", "/":
                texts = ["Are you coming?", *(text for _, text in self.writes)]
                bubbles = "".join(f'<div class="card bubble">{escape(text)}</div>' for text in texts)
                return f"""<h1>Team chat</h1><div class="thread">{bubbles}</div><form method="post" action="/">
                    <input name="text" placeholder="Message" autocomplete="off"> <button>Send</button></form>"""
            case "POST", "/":
                return redirect("/") if self.loses_messages else self.saved(("say", request.fields["text"]))
        return self.missing()
