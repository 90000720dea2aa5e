from contextlib import suppress
from pathlib import Path

import pytest

from skillstream.devices.web.downloads import safe_name
from skillstream.errors import DeviceError, NotSent, UsageError
from tests.devices.driver import Driver, named, names
from tests.devices.web.conftest import Show
from tests.devices.web.site import Reply, Site

LOG = "<script>log = []</script>"
ROWS = f"""{LOG}<ul id=list onclick="log.push(event.target.parentNode.firstChild.textContent)">
<li><span>Ann</span> <button title=a>Delete</button><li><span>Bo</span> <button>Delete</button></ul>"""


def first_delete(web: Driver):
    return next(each for each in web.observe().elements if each.name == "Delete")


def test_clicks_are_trusted_and_clear_of_sticky_bars(web: Driver, show: Show) -> None:
    show(
        f"""{LOG}<style>html{{scroll-behavior:smooth}}</style>
        <div style='position:fixed;top:0;height:60%;width:100%;background:red'>Bar</div>
        <button style='margin:3000px 0' onclick=log.push(event.isTrusted)>Go</button>"""
    )
    web.act("click", "Go")
    assert web.evaluate("log") == [True]


def test_a_covered_element_names_its_cover(web: Driver, show: Show) -> None:
    screen = show(
        f"""{LOG}<body onclick=log.push(1)><button>Go</button><input title=Name><div style='position:fixed;inset:0'>
        </div><div role=dialog aria-label=Offer style='position:fixed;top:50%'><button>Close</button></div>"""
    )
    for verb, name in (("click", "Go"), ("type", "Name")):
        with pytest.raises(NotSent, match="covered") as held:
            web.act(verb, name, "x")
        assert held.value.cover == named(screen, "Offer").ref
    assert web.evaluate("log") == []


def test_clicking_a_row_avoids_the_controls_in_it(web: Driver, show: Show) -> None:
    screen = show(
        f"""{LOG}<ul><li onclick=log.push(event.target.localName) style=text-align:center><button>Delete</button>"""
    )
    web.act("click", screen.elements[1])
    assert web.evaluate("log") == ["li"]


def test_a_row_whose_text_changed_is_not_clicked(web: Driver, show: Show) -> None:
    show(ROWS)
    button = first_delete(web)
    web.evaluate("list.querySelector('span').textContent = 'Cy'")
    with pytest.raises(NotSent, match="changed"):
        web.act("click", button)
    assert web.evaluate("log") == []


def test_a_row_that_only_moved_is_clicked(web: Driver, show: Show) -> None:
    show(ROWS)
    button = first_delete(web)
    web.evaluate("list.append(list.firstElementChild)")
    web.act("click", button)
    assert web.evaluate("log") == ["Ann"]


@pytest.mark.parametrize(
    "change", ["list.append(list.firstElementChild)", "list.querySelector('span').textContent = 'Cyd'"]
)
def test_a_list_that_changes_after_the_hit_test_gets_no_click(web: Driver, show: Show, change: str) -> None:
    show(f"{ROWS}<script>addEventListener('mousemove', () => {{ {change} }}, {{once: true}})</script>")
    web.evaluate("for (const type of ['pointerdown', 'mousedown', 'mouseup']) list.addEventListener(type, log.push)")
    with pytest.raises(NotSent, match="moved"):
        web.act("click", first_delete(web))
    assert web.evaluate("log") == []
    web.act("click", first_delete(web))
    assert len(web.evaluate("log")) == 1


def test_an_element_of_an_earlier_page_is_not_clicked(web: Driver, show: Show, server: Site) -> None:
    server.pages["/next"] = f"{LOG}<button onclick=log.push(1)>Go</button>"
    (old,) = show("<button>Go</button>").elements
    web.evaluate("location = '/next'")
    assert web.evaluate("log") == []
    with pytest.raises(NotSent):
        web.act("click", old)


@pytest.mark.parametrize("style", ["display:none", "position:absolute;opacity:0;width:0;height:0", "opacity:0"])
def test_a_hidden_checkbox_is_worked_through_its_label(web: Driver, show: Show, style: str) -> None:
    show(f"<input id=c type=checkbox style='{style}'><label for=c>Wifi</label>")
    web.act("check", "Wifi")
    assert web.evaluate("c.checked")


def test_slotted_text_is_clicked(web: Driver, show: Show) -> None:
    show(f"{LOG}<p><template shadowrootmode=open><button onclick=log.push(1)><slot></slot></button></template>Go</p>")
    web.act("click", "Go")
    assert web.evaluate("log") == [1]


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("<textarea title=F>old</textarea>", "one\n\ntwo 🎉\n"),
        ("<div contenteditable title=F>old <b>text</b></div>", "one\n\ntwo 三"),
        ("<div contenteditable title=F style=min-height:9px>old</div>", ""),
        ("<input type=date title=F value=2020-01-01>", "2027-03-04"),
        ("<input type=time title=F>", "19:30"),
        ("<input type=range title=F>", "70"),
        ("<input type=number title=F value=1>", "-2.5"),
        ("<input type=email title=F value=a@b.c>", "bo@example.com"),
    ],
)
def test_each_kind_of_field_holds_what_is_typed(web: Driver, show: Show, field: str, text: str) -> None:
    show(field)
    web.act("type", "F", text)
    assert web.find("F").value == text


@pytest.mark.parametrize(
    ("attributes", "text"),
    [("type=date", "4 March"), ("type=number", "ten"), ("maxlength=2", "abc"), ("readonly", "a"), ("", "a\nb")],
)
def test_text_that_a_field_cannot_hold_is_not_typed(web: Driver, show: Show, attributes: str, text: str) -> None:
    show(f"<input title=F {attributes}>")
    with pytest.raises(NotSent):
        web.act("type", "F", text)
    assert web.find("F").value == ""


@pytest.mark.parametrize(("kind", "text"), [("text", "Bo"), ("date", "2027-03-04")])
def test_a_controlled_input_sees_a_users_change(web: Driver, show: Show, kind: str, text: str) -> None:
    show(
        f"""{LOG}<input id=f title=F type={kind}><script>
        const native = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value"); let tracked = "";
        Object.defineProperty(f, "value", {{get: native.get, set(v) {{ native.set.call(f, tracked = v) }}}});
        f.oninput = () => f.value === tracked || log.push(f.value)</script>"""
    )
    web.act("type", "F", text)
    assert web.evaluate("log") == [text]


def test_typing_wakes_suggestions_that_listen_for_keys(web: Driver, show: Show) -> None:
    show(f"{LOG}<input title=F onkeydown=log.push(event.key) onkeyup=log.push(this.value)>")
    web.act("type", "F", "Osl")
    assert web.evaluate("log") == ["l", "Osl"]


@pytest.mark.parametrize("event", ["onfocus", "onkeydown"])
def test_text_never_follows_the_focus_elsewhere(web: Driver, show: Show, event: str) -> None:
    show(f"<input title=F {event}=other.focus()><input id=other>")
    with suppress(NotSent):
        web.act("type", "F", "secret")
    assert web.evaluate("other.value") == ""


def test_selecting(web: Driver, show: Show) -> None:
    show(
        f"""{LOG}<select title=S onchange=log.push(this.value)><option>-<option>red<option>Red<option>Blue<option>X
        <option>X</select><select multiple title=M><option selected>a<option>b<option>c</select>"""
    )
    for label in ("Red", "blue", "Blue"):
        web.act("select", "S", label)
    for label, reason in (("Green", "no option"), ("X", "2 options"), ("RED", "2 options")):
        with pytest.raises(NotSent, match=reason):
            web.act("select", "S", label)
    assert web.evaluate("log") == ["Red", "Blue"]
    web.act("select", "M", "b\nc")
    assert web.find("M").value == "b\nc"


def test_pressing_keys(web: Driver, show: Show, server: Site) -> None:
    show("<form method=post><input title=A name=a value=old><input title=B name=b><button>Go</button></form>")
    web.act("press", "A", "Control+a")
    for key in ("x", "Shift+y", "+", "Tab", "é", "Space", "Escape", "Enter"):
        web.act("press", None, key)
    web.until(lambda screen: screen.page == 1)
    assert server.posts == ["a=xY%2B&b=%C3%A9+"]


@pytest.mark.parametrize("key", ["Entre", "Hyper+a", "", "Control+"])
def test_an_unknown_key_is_wrong_usage(web: Driver, show: Show, key: str) -> None:
    show("<p>Page")
    with pytest.raises(UsageError, match="not a key"):
        web.act("press", None, key)


def test_hovering_and_scrolling(web: Driver, show: Show) -> None:
    show("<style>p{display:none} div:hover p{display:block}</style><div>Menu<p>Item</div><h1 style=margin:4000px>End")
    web.act("hover", "Menu")
    web.sees("Item")
    web.act("scroll", None, "down")
    assert web.evaluate("scrollY") > 0
    web.act("scroll", None, "up")
    assert web.evaluate("scrollY") == 0
    web.act("scroll", "End")
    assert web.evaluate("scrollY") > 3000


@pytest.mark.parametrize(
    "control",
    [
        "<input id=f type=file title=CV>",
        "<label>CV <input id=f type=file hidden></label>",
        "<input id=f type=file hidden><button onclick=f.click()>CV</button>",
    ],
)
def test_uploading(web: Driver, show: Show, tmp_path: Path, control: str) -> None:
    (tmp_path / "cv.txt").write_text("hired")
    show(control)
    with pytest.raises(UsageError, match="no file"):
        web.act("upload", "CV", str(tmp_path / "absent"))
    web.act("upload", "CV", str(tmp_path / "cv.txt"))
    assert web.evaluate("f.files[0].text()") == "hired"


@pytest.mark.parametrize(
    "control",
    [
        "<a href=/file>Get</a>",
        "<a href=/file target=_blank>Get</a>",
        "<form method=post action=/file><button>Get</button></form>",
        "<a id=a download=r.csv>Get</a><script>a.href = URL.createObjectURL(new Blob(['a,b']))</script>",
    ],
)
def test_downloads_land_in_the_runs_folder(web: Driver, show: Show, server: Site, control: str) -> None:
    server.pages["/file"] = Reply("a,b", headers={"Content-Disposition": "attachment; filename=r.csv"})
    show(control)
    assert not web.folder.exists()
    for count in (1, 2):
        web.act("download", "Get")
        screen = web.until(lambda screen: not screen.busy)
        assert len(screen.files) == count
    assert screen.files == (str(web.folder / "r.csv"), str(web.folder / "r (2).csv"))
    assert (Path(screen.files[0]).read_text(), names(screen), screen.page) == ("a,b", ["Get"], 0)
    assert web.start().files == ()


@pytest.mark.parametrize(
    ("suggested", "safe"),
    [("../../x", "_.._x"), ("..", "download"), (".bashrc", "bashrc"), ("张" * 99 + ".pdf", "张" * 60 + ".pdf")],
)
def test_download_names_are_made_safe(suggested: str, safe: str) -> None:
    assert safe_name(suggested) == safe


def test_evaluating(web: Driver, show: Show) -> None:
    show("<script>state = {rows: [1, 'é']}</script>")
    assert web.evaluate("Promise.resolve(state)") == {"rows": [1, "é"]}
    assert web.evaluate("undefined") is None
    with pytest.raises(DeviceError, match="ReferenceError: absent"):
        web.evaluate("absent")


def test_the_second_half_of_a_double_click_does_not_land_on_what_the_first_put_there(web: Driver, show: Show):
    show("""<button onclick="this.outerHTML = '<button onclick=window.lost=true>Delete</button>'">Open</button>""")
    web.act("click", "Open", "double")
    web.sees("Delete")
    assert web.evaluate("Boolean(window.lost)") is False
