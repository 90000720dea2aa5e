from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from skillstream.devices.web.device import WebDevice
from skillstream.schemas.screen import Screen
from skillstream.schemas.target import Target
from tests.devices.driver import Driver
from tests.devices.web.site import Reply, Site

Show = Callable[..., Screen]


@pytest.fixture(scope="session")
def _server() -> Iterator[Site]:
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def _warm(_server: Site, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Driver]:
    home = tmp_path_factory.mktemp("home")
    with Driver(WebDevice(Target(_server.origin), home), home) as driver:
        yield driver


@pytest.fixture
def server(_server: Site) -> Site:
    _server.pages.clear()
    _server.visits.clear()
    return _server


@pytest.fixture
def web(_warm: Driver, server: Site, tmp_path: Path) -> Driver:
    """A device whose browser all tests share."""
    _warm.folder = tmp_path / "files"
    _warm.device.target = Target(f"{server.origin}/")
    return _warm


@pytest.fixture
def show(web: Driver, server: Site) -> Show:
    """Starts a run on a page."""

    def start(page: str | Reply, path: str = "/", **settings: float) -> Screen:
        server.pages["/"] = page
        web.device.target = Target(server.origin + path, **settings)
        return web.start()

    return start
