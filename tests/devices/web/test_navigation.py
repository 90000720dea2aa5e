import socket
import threading
from pathlib import Path

import pytest
from websockets.sync.server import serve

from skillstream.devices.web.device import WebDevice
from skillstream.errors import DeviceError, NotSent
from skillstream.schemas.screen import Request, Screen
from skillstream.schemas.target import Target
from tests.devices.driver import Driver, names, outline
from tests.devices.web.conftest import Show
from tests.devices.web.site import Reply, Site, redirect

FORM = "<form method=post action=/save><input name=a value=1><button>Save</button></form>"
UNSAVED = "<script>onbeforeunload = (event) => event.preventDefault()</script>"


def answered(screen: Screen) -> bool:
    return bool(screen.requests) and not screen.busy


@pytest.mark.parametrize(
    ("reply", "status", "requests"),
    [
        ("<p>Saved", 200, [(True, 200)]),
        (Reply("Bad", 400), 400, [(True, 400)]),
        (Reply("", 500), 500, [(True, 500)]),
        (Reply("", 204), 200, [(True, 204)]),
        (redirect("/"), 200, [(True, 302), (False, 200)]),
        (redirect("/absent"), 404, [(True, 302), (False, 404)]),
        (redirect("/dropped"), 0, [(True, 302), (False, 0)]),
        (lambda _: None, 0, [(True, 0)]),
    ],
)
def test_a_forms_fate_is_told(web: Driver, show: Show, server: Site, reply, status: int, requests: list) -> None:
    server.pages |= {"/save": reply, "/dropped": lambda _: None}
    show(FORM)
    web.act("click", "Save")
    screen = web.until(answered)
    assert (screen.status, screen.requests) == (status, tuple(Request(*each) for each in requests))


def test_a_post_that_redirects_to_another_site(web: Driver, show: Show, server: Site) -> None:
    server.pages["/save"] = redirect(f"{server.other}/absent")
    show(FORM)
    web.act("click", "Save")
    assert [(each.write, each.status) for each in web.until(answered).requests] == [(True, 302), (False, 404)]


def test_pages_count_documents_and_not_addresses(web: Driver, show: Show, server: Site) -> None:
    server.pages["/two"] = "<title>Two</title><a href=#x>Jump</a><p onclick=\"history.pushState(0, '', '/three')\">Push"
    show("<a href=/two>Next</a>")
    with pytest.raises(NotSent, match="no earlier page"):
        web.act("back")
    web.act("click", "Next")
    screen = web.observe()
    assert (screen.page, screen.title, screen.requests, screen.busy) == (1, "Two", (Request(False, 200),), False)
    for name, end in (("Jump", "#x"), ("Push", "/three")):
        web.act("click", name)
        screen = web.observe()
        assert (screen.page, screen.address.endswith(end), screen.requests, screen.busy) == (1, True, (), False)
    for end in ("#x", "/two", "/"):
        web.act("back")
        screen = web.until(lambda screen, end=end: screen.address.endswith(end))
    assert (screen.page, names(screen)) == (2, ["Next"])


def test_a_slow_reply_shows_as_busy_and_is_not_resent(web: Driver, show: Show, server: Site) -> None:
    gate = threading.Event()
    server.pages["/save"] = Reply("Saved", gate=gate)
    show(FORM, timeout=0.5)
    web.act("click", "Save")
    screen = web.until(lambda screen: screen.requests)
    assert (screen.busy, screen.requests, screen.page) == (True, (Request(True, None),), 0)
    with pytest.raises(NotSent):
        web.act("click", "Save")
    gate.set()
    assert web.sees("Saved").requests == (Request(True, 200),)
    assert server.posts == ["a=1"]


@pytest.mark.parametrize(
    "call",
    [
        "fetch('/save', {method: 'post'})",
        "fetch(new Request('/save', {method: 'POST'}))",
        "x = new XMLHttpRequest(); x.open('POST', '/save'); x.send()",
    ],
)
def test_a_scripts_request_is_followed(web: Driver, show: Show, server: Site, call: str) -> None:
    gate = threading.Event()
    server.pages["/save"] = Reply("No", 409, gate=gate)
    show(f"""<button onclick="navigator.sendBeacon('/beacon'); {call}">Save</button>""")
    web.act("click", "Save")
    screen = web.observe()
    assert (screen.busy, screen.requests) == (True, (Request(True, None),))
    gate.set()
    assert web.until(answered).requests == (Request(True, 409),)


def test_a_websocket_message_is_a_finished_write(web: Driver, show: Show) -> None:
    with serve(lambda peer: [peer.send(message) for message in peer], "127.0.0.1", 0) as echo:
        threading.Thread(target=echo.serve_forever, daemon=True).start()
        show(
            f"""<button id=b onclick="s.send('Echo')"></button><script>
            s = new WebSocket("ws://127.0.0.1:{echo.socket.getsockname()[1]}");
            s.onopen = s.onmessage = (event) => b.textContent = event.data ?? "Send"</script>"""
        )
        web.act("click", "Send")
        screen = web.sees("Echo")
        web.evaluate("s.close()")
    assert (screen.requests, screen.busy) == ((Request(True, 200),), False)


def test_requests_outlive_their_page(web: Driver, show: Show, server: Site) -> None:
    server.pages |= {"/save": "ok", "/next": "<p>Next"}
    calls = f"fetch('{server.other}/save').catch(() => fetch('/save', {{method: 'POST'}})).then(() => location='/next')"
    show(f'<button onclick="{calls}">Save</button>')
    web.act("click", "Save")
    assert web.sees("Next").requests == (Request(False, 0, True), Request(True, 200), Request(False, 200))


def test_busy_from_a_request_at_load_and_from_aria(web: Driver, show: Show, server: Site) -> None:
    gate = threading.Event()
    server.pages["/data"] = Reply("Rows", gate=gate)
    assert show("<p id=p></p><script>fetch('/data').then(r => r.text()).then(t => p.textContent = t)</script>").busy
    gate.set()
    assert not web.sees("Rows").busy
    assert show("<p aria-busy=true>Loading").busy
    assert not show("<p aria-busy=true hidden>Loading").busy


def test_a_stalled_image_does_not_stall_the_run(show: Show, server: Site) -> None:
    gate = threading.Event()
    server.pages["/image"] = Reply(gate=gate)
    screen = show("<p>Here<img src=/image>", timeout=60)
    gate.set()
    assert (names(screen), screen.busy) == (["Here"], True)


@pytest.mark.parametrize(
    "change",
    [
        "host.shadowRoot.firstChild.textContent = 'New'",
        "late.attachShadow({mode: 'open'}).innerHTML = 'New'",
        "frames[0].document.body.textContent = 'New'",
        "field.value = 'New'",
    ],
)
def test_a_change_made_before_waiting_is_not_missed(web: Driver, show: Show, change: str) -> None:
    show(
        """<p id=host><template shadowrootmode=open><b>Old</b></template></p><p id=late></p><input id=field>
        <iframe srcdoc=Old></iframe>"""
    )
    web.until(lambda _: not web.wait(0.05))
    web.evaluate(change)
    assert web.wait()
    assert any("New" in (each.name, each.value) for each in web.observe().elements)


@pytest.mark.parametrize("path", ["/", "/#part"])
def test_each_run_really_loads_its_address(web: Driver, show: Show, path: str) -> None:
    show(f"<input title=Name>{UNSAVED}", path)
    web.act("type", "Name", "Ann")
    web.act("click", "Name")
    screen = web.start()
    assert (screen.elements[0].value, screen.page, screen.address.endswith(path)) == ("", 0, True)


@pytest.mark.parametrize(
    "opener",
    [
        "<a href=/tab target=_blank>Open</a>",
        "<button onclick=\"window.open('/tab', 'w', 'width=400')\">Open</button>",
        "<form method=post action=/tab target=_blank><button>Open</button></form>",
    ],
)
def test_a_new_tab_is_current_until_it_closes(web: Driver, show: Show, server: Site, opener: str) -> None:
    server.pages["/tab"] = "<button onclick=window.close()>Close</button>"
    show(opener)
    web.act("click", "Open")
    screen = web.sees("Close")
    assert (screen.page, screen.requests) == (1, (Request("post" in opener, 200),))
    web.act("click", "Close")
    assert web.sees("Open").page == 2
    web.act("click", "Open")
    web.sees("Close")
    assert names(web.start()) == ["Open"]


@pytest.mark.parametrize(
    ("call", "button", "result"),
    [
        ("alert('Sure?')", "OK", "undefined"),
        ("confirm('Sure?')", "OK", "true"),
        ("confirm('Sure?')", "Cancel", "false"),
        ("prompt('Sure?', 'old')", "OK", "张伟"),
    ],
)
def test_a_dialog_is_a_screen(web: Driver, show: Show, call: str, button: str, result: str) -> None:
    (ask,) = show(f'<button onclick="this.textContent = `${{{call}}}`">Ask</button>').elements
    web.act("click", ask)
    screen = web.observe()
    kind = call.partition("(")[0]
    assert (screen.elements[1].kind, screen.elements[1].modal) == (f"native:{kind}", True)
    assert outline(screen)[:3] == ["button Ask", "alertdialog", " text Sure?"]
    assert ("Cancel" in names(screen)) == (kind != "alert")
    with pytest.raises(NotSent) as held:
        web.act("click", ask)
    assert held.value.cover == screen.elements[1].ref
    if kind == "prompt":
        web.act("type", screen.elements[3], result)
    web.act("click", button)
    assert web.sees(result).page == 0


def test_leaving_a_page_is_asked_and_not_assumed(web: Driver, show: Show, server: Site) -> None:
    server.pages["/next"] = "<p>Next"
    show(f"<form method=post action=/next><button>Leave</button></form>{UNSAVED}")
    web.act("click", "Leave")
    assert "native:beforeunload" in [element.kind for element in web.sees("Cancel").elements]
    web.act("click", "Cancel")
    screen = web.sees("Leave")
    assert (screen.busy, screen.requests) == (False, ())
    web.act("click", "Leave")
    web.act("click", "OK")
    assert web.sees("Next").requests == (Request(True, 200),)


def test_dialogs_at_load_and_from_a_list_hang_nothing(web: Driver, show: Show) -> None:
    show("<script>alert('Hello')</script><select title=S onchange=confirm(this.value)><option>a<option>b</select>")
    web.act("click", "OK")
    web.act("select", "S", "b")
    assert names(web.observe()) == ["S", "b", "OK", "Cancel"]
    assert names(show("<p>Next run")) == ["Next run"]


def test_a_hung_page_is_an_error_and_the_next_run_recovers(web: Driver, show: Show) -> None:
    show("<button onclick='for (;;);'>Hang</button>", timeout=1)
    with pytest.raises(DeviceError, match="did not answer"):
        web.act("click", "Hang")
    assert names(show("<p>Well")) == ["Well"]


def test_a_dead_site_is_named(tmp_path: Path) -> None:
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}/"
        with Driver(WebDevice(Target(address), tmp_path), tmp_path) as web:
            with pytest.raises(DeviceError, match=f"{address}.*CONNECTION_REFUSED"):
                web.start()
            web.finish()
