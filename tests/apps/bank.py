"""Transfers between accounts, behind a sign-in form."""

import secrets
from dataclasses import dataclass, field
from html import escape

from tests.apps.app import App
from tests.apps.server import Reply, Request, redirect

PASSWORDS = {"ann": "s3cret-Pw-quartz", "bo": "0ther&Pw/zircon"}

_OPTIONS = "<option value=''>Choose…</option>" + "".join(
    f"<option value='{account.lower()}'>{account}</option>" for account in ("Checking", "Savings", "Holiday")
)


@dataclass(kw_only=True)
class Bank(App):
    title = "Bank"

    sessions: dict[str, str] = field(default_factory=dict)
    """Who holds each cookie. A reset leaves them."""
    redirects_to_sign_in: bool = True
    """Otherwise the sign-in form comes in place of the page that was asked for, with status 401."""
    expires_on_submit: bool = False
    repeats_password: bool = False
    """A refusal quotes the password that was tried."""

    def route(self, request: Request) -> str | Reply:
        if request.path == "/login":
            return self._sign_in(**request.fields) if request.method == "POST" else self._sign_in_form()
        if request.method == "POST" and self.expires_on_submit:
            self.sessions.clear()
        user = self.sessions.get(request.cookies.get("session", ""))
        if user is None:
            return redirect("/login") if self.redirects_to_sign_in else self.view(self._sign_in_form(), 401)
        match request.method, request.path:
            case "GET", "/":
                return f'<h1>Your accounts</h1><p>Signed in as {user}</p><a href="/transfer">Make a transfer</a>'
            case "GET", "/transfer":
                return f"""<h1>Transfer</h1><form method="post" action="/transfer">
                    <div class="field"><label for="a">Amount</label><input id="a" name="amount" type="number"></div>
                    <div class="field"><label for="f">From</label><select id="f" name="from">{_OPTIONS}</select></div>
                    <div class="field"><label for="t">To</label><select id="t" name="to">{_OPTIONS}</select></div>
                    <button>Transfer</button></form>"""
            case "POST", "/transfer":
                move = (request.fields["amount"], request.fields["from"], request.fields["to"])
                return self.saved(("move", *move), f"Transfer {secrets.randbelow(10**8):08} is complete.")
        return self.missing()

    def _sign_in(self, username: str, password: str) -> str | Reply:
        if PASSWORDS.get(username) != password:
            error = f"{password} is not the right password." if self.repeats_password else "Wrong name or password."
            return self._sign_in_form(f'<div class="alert alert-danger" role="alert">{escape(error)}</div>')
        cookie = secrets.token_hex()
        self.sessions[cookie] = username
        self.writes.append(("sign in", username))
        return redirect("/", {"Set-Cookie": f"session={cookie}; HttpOnly; Path=/"})

    def _sign_in_form(self, alert: str = "") -> str:
        return f"""<h1>Welcome back</h1>{alert}<form method="post" action="/login">
            <div class="field"><label for="u">Username</label><input id="u" name="username"></div>
            <div class="field"><label for="p">Password</label><input id="p" name="password" type="password">
            <button type="button" onclick="p.type = 'text'">Show</button></div>
            <button>Sign in</button></form>"""
