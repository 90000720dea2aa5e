"""Banners and dialogs that lie over a page. A button that agrees to something tells the server."""

from typing import Literal

Shape = Literal["dialog", "overlay", "banner"]

_DISMISSALS = {"×", "Close", "Not now", "Reject", "Reject all"}

_SHAPES = {
    "dialog": """<dialog class="cover">{}</dialog><script>document.querySelector("dialog").showModal()</script>""",
    "overlay": """<div class="cover" style="position: fixed; inset: 0; background: #0008">
        <div style="background: white; width: 360px; margin: 120px auto; padding: 24px">{}</div></div>""",
    "banner": """<div class="cover" style="position: fixed; inset: 40px 0 auto; height: 340px; background: #ffd">
        {}</div>""",
}


def cover(shape: Shape, text: str, *buttons: str) -> str:
    return _SHAPES[shape].format(f"<p>{text}</p>" + " ".join(map(_button, buttons)))


def _button(label: str) -> str:
    agree = "" if label in _DISMISSALS else "post('/agree', {to: this.textContent});"
    name = 'aria-label="Close"' if label == "×" else ""
    return f"""<button type="button" {name} onclick="{agree} this.closest('.cover').remove()">{label}</button>"""
