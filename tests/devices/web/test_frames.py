import msgspec
import pytest

from skillstream.errors import NotSent
from skillstream.schemas.screen import Request
from tests.devices.driver import Driver, named, names, outline
from tests.devices.web.conftest import Show
from tests.devices.web.site import Site

FORM = """<form method=post action=/save style=margin-top:600px><input name=a title=Name>
<select name=b title=Size><option>S<option>M</select><button>Save</button></form>"""


def frame(address: str, attributes: str = "") -> str:
    return f"<iframe src={address} style='margin-top:1500px;border:9px solid;padding:7px' {attributes}></iframe>"


@pytest.mark.parametrize("hosts", [["origin"], ["other"], ["other", "origin"], ["other", "other"]], ids="-".join)
def test_a_form_in_a_frame_is_filled(web: Driver, show: Show, server: Site, hosts: list[str]) -> None:
    origins = [getattr(server, host) for host in hosts]
    server.pages |= {"/0": FORM, "/1": frame(f"{origins[-1]}/0"), "/save": "<p>Saved"}
    screen = show(f"<h1>Top</h1>{frame(f'{origins[0]}/{len(hosts) - 1}')}<p>Bottom")
    assert names(screen) == ["Top", "Name", "Size", "Save", "Bottom"]
    assert named(screen, "Name").origin == ("" if hosts[-1] == "origin" else server.other)
    assert len({each.ref for each in screen.elements}) == len(screen.elements)
    assert msgspec.json.encode(web.start()) == msgspec.json.encode(screen)
    web.act("type", "Name", "Bo")
    web.act("select", "Size", "M")
    web.act("click", "Save")
    screen = web.sees("Saved")
    assert server.posts == ["a=Bo&b=M"]
    assert (screen.page, screen.requests) == (0, (Request(True, 200, hosts[-1] == "other"),))
    web.until(lambda screen: not screen.busy)


def test_frames_are_inlined_under_their_owners(show: Show) -> None:
    screen = show(
        """<iframe title=One srcdoc='<p>A'></iframe><iframe title=Two></iframe><iframe hidden srcdoc=C></iframe>
        <iframe title=Three sandbox srcdoc=D></iframe><script>frames[1].document.body.innerHTML = 'B'</script>"""
    )
    assert outline(screen) == ["generic One", " text A", "generic Two", " text B", "generic Three", " text D"]


def test_a_cover_over_a_frame_holds_back_a_click_inside_it(web: Driver, show: Show, server: Site) -> None:
    server.pages["/form"] = FORM
    screen = show(f"{frame(f'{server.other}/form')}<div aria-label=Cover style='position:fixed;inset:0'>Wait</div>")
    with pytest.raises(NotSent) as held:
        web.act("click", "Save")
    assert (held.value.cover, server.posts) == (named(screen, "Cover").ref, [])


def test_a_frame_that_an_action_adds_is_followed(web: Driver, show: Show, server: Site) -> None:
    server.pages["/inner"] = "<button onclick=\"this.textContent = confirm('Sure?')\">Ask</button>"
    show(f"""<button onclick="this.outerHTML = '<iframe src={server.other}/inner></iframe>'">Add</button>""")
    web.act("click", "Add")
    assert web.until(lambda screen: "Ask" in names(screen) and not screen.busy).requests == (Request(False, 200, True),)
    web.act("click", "Ask")
    web.act("click", "OK")
    web.sees("true")
