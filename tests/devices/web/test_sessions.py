from pathlib import Path

from skillstream.devices.web.device import WebDevice
from skillstream.schemas.target import Target
from tests.devices.driver import Driver, names
from tests.devices.web.site import Reply, Site, redirect

STORED = "<p id=p></p><script>p.textContent = `stored ${localStorage.token}`</script>"


def device(address: str, home: Path) -> Driver:
    return Driver(WebDevice(Target(address), home), home / "files")


def test_a_session_is_shared_through_the_home(server: Site, home: Path) -> None:
    server.pages |= {
        "/": lambda visit: f"<p>cookies {visit.cookies}</p>{STORED}<a href=/in onclick=localStorage.token=7>In</a>",
        "/in": redirect(f"{server.other}/away", Set_Cookie="id=1; HttpOnly"),
        "/away": Reply("Away"),
    }
    signed_in, signed_out = ["cookies id=1", "stored 7", "In"], ["cookies", "stored undefined", "In"]
    with device(server.origin, home) as first, device(server.origin, home) as second:
        assert names(first.start()) == names(second.start()) == signed_out
        first.act("click", "In")
        first.sees("Away")
        first.finish()
        (file,) = (home / "sessions").iterdir()
        written = file.stat()
        assert written.st_mode & 0o777 == 0o600

        second.finish()
        assert names(second.start()) == signed_in
        second.finish()
        assert file.stat().st_ino == written.st_ino

        first.run(first.device.close())
        assert names(first.start()) == signed_in
        assert names(second.start(signed_out=True)) == signed_out
        assert names(first.start()) == signed_out

        file.write_text("{damaged")
        assert names(first.start()) == signed_out
    assert {visit.path for visit in server.visits} <= {"/", "/in", "/away", "/favicon.ico"}


def test_a_local_file_keeps_its_storage(tmp_path: Path, home: Path) -> None:
    page = tmp_path / "app.html"
    page.write_text(STORED)
    with device(page.as_uri(), home) as web:
        assert web.start().status == 200
        web.evaluate("localStorage.token = '张'")
        web.finish()
        web.run(web.device.close())
        assert names(web.start()) == ["stored 张"]
        assert names(web.start(signed_out=True)) == ["stored undefined"]
