import http.client
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

import pytest

from skillstream.devices.web.browser import find_browser
from skillstream.devices.web.device import WebDevice
from skillstream.errors import DeviceError, UsageError
from skillstream.schemas.target import Target
from tests.devices.driver import PATIENCE, Driver, names
from tests.devices.web.site import Reply, Site

OWNER = """
import asyncio, pathlib, sys
from skillstream.devices.web.device import WebDevice
from skillstream.schemas.target import Target

async def main():
    device = WebDevice(Target(sys.argv[1]), pathlib.Path(sys.argv[2]))
    await device.start(pathlib.Path(sys.argv[2]))
    print("started", flush=True)
    await asyncio.Event().wait()

asyncio.run(main())
"""


@pytest.fixture
def temp(monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """A temporary folder for this test's browsers alone. Its path is short, because it holds a socket."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


def processes_in(folder: Path) -> dict[int, str]:
    """The processes of the browsers whose profiles are in a folder."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,pgid=,args="], text=True)
    rows = [line.split(maxsplit=2) for line in listing.splitlines()]
    groups = {group for _, group, command in rows if f"--user-data-dir={folder}" in command}
    return {int(pid): command for pid, group, command in rows if group in groups}


def eventually(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def program(path: Path, script: str = "") -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}")
    path.chmod(0o755)
    return path


def test_the_search_for_a_browser(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("skillstream.devices.web.browser._MAC_APPS", ())
    monkeypatch.delenv("SKILLSTREAM_BROWSER", raising=False)
    for name in ("PATH", "HOME", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(DeviceError, match="Install Chrome"):
        find_browser(False)
    program(tmp_path / "ms-playwright/chromium-999/chrome-linux/chrome")
    for better in ("ms-playwright/chromium-1200/chrome-linux64/chrome", "microsoft-edge", "chromium", "google-chrome"):
        assert program(tmp_path / better) == find_browser(False)
    assert program(tmp_path / "chromium-headless-shell") == find_browser(False)
    assert find_browser(True).name == "google-chrome"
    monkeypatch.setenv("SKILLSTREAM_BROWSER", str(tmp_path / "chromium"))
    assert find_browser(False).name == "chromium"
    monkeypatch.setenv("SKILLSTREAM_BROWSER", str(tmp_path / "absent"))
    with pytest.raises(DeviceError, match=r"SKILLSTREAM_BROWSER is .*absent"):
        find_browser(False)


def test_a_browser_that_fails_to_start_says_why(tmp_path: Path, temp: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SKILLSTREAM_BROWSER", str(program(tmp_path / "broken", "echo no libnss3 >&2")))
    with Driver(WebDevice(Target("file:///"), tmp_path), tmp_path) as web, pytest.raises(DeviceError, match="libnss3"):
        web.start()
    assert not list(temp.iterdir())


def test_a_browser_dies_with_its_owner_and_its_profile_is_swept(server: Site, temp: Path, home: Path) -> None:
    server.pages["/"] = "<p>Here"
    with subprocess.Popen([sys.executable, "-c", OWNER, server.origin, str(home)], stdout=subprocess.PIPE) as owner:
        try:
            assert owner.stdout.readline() == b"started\n"
            assert processes_in(temp)
        finally:
            owner.kill()
    eventually(lambda: not processes_in(temp))
    assert list(temp.glob("skillstream-browser-*"))
    with Driver(WebDevice(Target(server.origin), home), home) as web:
        web.start()
    assert not list(temp.glob("skillstream-browser-*"))
    eventually(lambda: not processes_in(temp))


def test_a_crashed_page_or_browser_is_an_error_until_the_next_run(server: Site, temp: Path, home: Path) -> None:
    server.pages["/"] = "<p>Here"
    with Driver(WebDevice(Target(server.origin), home), home) as web:
        for victim, said in (("--type=renderer", "page has crashed"), ("", "browser has closed")):
            assert names(web.start()) == ["Here"]
            for pid, command in processes_in(temp).items():
                if victim in command:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            with pytest.raises(DeviceError, match=said):
                web.until(lambda _: False)
            web.finish()
        assert names(web.start()) == ["Here"]


def test_nothing_typed_reaches_the_disk(server: Site, temp: Path, home: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SKILLSTREAM_BROWSER", str(find_browser(True)))
    server.pages["/"] = "<form><input name=u title=User><input name=p title=Password type=password><button>Go</button>"
    with Driver(WebDevice(Target(server.origin), home), home) as web:
        web.start()
        web.act("type", "User", "zebra-crossing")
        web.act("type", "Password", "zebra-stripes")
        web.act("click", "Go")
        web.until(lambda screen: screen.page == 1)
        web.finish()
        written = b"".join(path.read_bytes() for path in (*temp.rglob("*"), *home.rglob("*")) if path.is_file())
    assert written
    assert b"zebra-" not in written
    assert "zebra-".encode("utf-16-le") not in written


@pytest.fixture
def endpoint(server: Site, temp: Path) -> Iterator[str]:
    """A user's own browser, signed in, with one tab open."""
    server.pages["/mine"] = Reply("Mine", headers={"Set-Cookie": "user=ann"})
    flags = ["--headless", "--remote-debugging-port=0", "--disable-background-networking", f"--user-data-dir={temp}/u"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [find_browser(False), *flags, f"{server.origin}/mine"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as browser:
        try:
            port = temp / "u/DevToolsActivePort"
            eventually(lambda: port.exists() and port.read_text() and server.visits)
            yield f"http://127.0.0.1:{port.read_text().split()[0]}"
        finally:
            os.killpg(browser.pid, signal.SIGKILL)


def tabs_at(endpoint: str) -> list[str]:
    with closing(http.client.HTTPConnection(endpoint.removeprefix("http://"))) as browser:
        browser.request("GET", "/json/list")
        return [tab["url"] for tab in json.load(browser.getresponse()) if tab["type"] == "page"]


def test_attaching_borrows_the_session_and_leaves_the_rest(server: Site, endpoint: str, home: Path) -> None:
    server.pages |= {"/": lambda visit: f"<p>{visit.cookies}</p><a href=/tab target=_blank>Open</a>", "/tab": "<p>Tab"}
    rival = WebDevice(Target(server.origin, attach=endpoint, timeout=0.2), home / "other")
    with Driver(WebDevice(Target(server.origin, attach=endpoint), home), home) as web:
        assert names(web.start(signed_out=True)) == ["user=ann", "Open"]
        web.act("click", "Open")
        web.sees("Tab")
        web.finish()
        with pytest.raises(DeviceError, match="Another process"):
            web.run(rival.start(home))
    eventually(lambda: tabs_at(endpoint) == [f"{server.origin}/mine"])
    assert not home.exists()
    rival.target = Target(server.origin, attach=endpoint)
    with Driver(rival, home) as web:
        assert "user=ann" in names(web.start())


def test_attaching_to_what_is_not_a_browser(server: Site, home: Path) -> None:
    for endpoint, error in ((server.origin, DeviceError), ("9222", UsageError)):
        device = WebDevice(Target(server.origin, attach=endpoint), home)
        with Driver(device, home) as web, pytest.raises(error, match=endpoint):
            web.start()
