"""Switches, and a pair of phone fields that save each keystroke."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from tests.apps.app import App
from tests.apps.server import Reply, Request

_SWITCHES = {
    "switch": """<span id="{key}">{label}</span> <button role="switch" aria-labelledby="{key}" aria-checked="{aria}"
        onclick="flip(this, '{label}')"></button>""",
    "checkbox": """<label><input type="checkbox" {checked}
        onchange="post('/switch', {{name: '{label}', on: this.checked}})"> {label}</label>""",
    "form": '<label><input type="checkbox" name="{label}" {checked}> {label}</label>',
}
_PHONES = {
    "label": "<div><label>{label} <input {attributes}></label></div>",
    "placeholder": '<div><input placeholder="{label}" {attributes}></div>',
    "text beside": "<div><span>{label}:</span> <input {attributes}></div>",
}


@dataclass(kw_only=True)
class Settings(App):
    title = "Settings"
    head = """<style>
        [role=switch] { width: 40px; height: 20px; border-radius: 10px } [aria-checked=true] { background: green }
        </style><script>
        async function flip(control, name) {
          const on = control.ariaChecked != "true";
          await post("/switch", {name, on});
          control.ariaChecked = on;
        }</script>"""

    control: Literal["switch", "checkbox", "form"] = "switch"
    phones: tuple[str, ...] = ("Work phone", "Home phone")
    phones_named_by: Literal["label", "placeholder", "text beside"] = "label"

    def reset(self) -> None:
        super().reset()
        self.switches = {"Bluetooth": False, "Wi-Fi": False, "Location": True}
        self.numbers: dict[str, str] = {}

    def route(self, request: Request) -> str | Reply:
        match request.method, request.path:
            case "GET", "/":
                return f"<h1>Settings</h1><h2>Connections</h2>{self._switches()}<h2>Contact</h2>{self._phones()}"
            case "POST", "/switch":
                self.switches[request.fields["name"]] = request.fields["on"] == "true"
                self.writes.append(("switch", request.fields["name"], request.fields["on"]))
                return Reply(status=204)
            case "POST", "/switches":
                self.switches = {name: name in request.fields for name in self.switches}
                return self.saved(("switches", *request.fields), "Your settings were saved.")
            case "POST", "/draft":
                self.writes.append(("draft", request.fields["name"], request.fields["text"]))
                return Reply(status=204)
            case "POST", "/phones":
                self.numbers = dict(zip(self.phones, request.fields.values(), strict=True))
                return self.saved(("phones", *request.fields.values()), "Your numbers were updated.")
        return self.missing()

    def _switches(self) -> str:
        rows = "".join(
            '<div class="field">'
            + _SWITCHES[self.control].format(key=f"s{at}", label=label, aria=str(on).lower(), checked="checked" * on)
            + "</div>"
            for at, (label, on) in enumerate(self.switches.items())
        )
        if self.control == "form":
            return f'<form method="post" action="/switches">{rows}<button>Save</button></form>'
        return rows

    def _phones(self) -> str:
        fields = "".join(self._phone(at, label) for at, label in enumerate(self.phones))
        return f"""<form method="post" action="/phones"><div class="field columns">{fields}</div>
            <button>Update</button></form>"""

    def _phone(self, at: int, label: str) -> str:
        # Ids and names go by position, so a field inherits them when the one before it is taken away.
        attributes = f"""type="tel" class="form-control" id="phone-{at}" name="phone-{at}"
            value="{escape(self.numbers.get(label, ""))}" oninput="post('/draft', {{name: '{label}', text: value}})" """
        return _PHONES[self.phones_named_by].format(label=label, attributes=attributes)
