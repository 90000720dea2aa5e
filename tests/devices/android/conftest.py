from contextlib import ExitStack

import pytest

from skillstream.devices.android.device import AndroidDevice
from tests.devices.driver import Driver
from tests.phone.apps import new_phone
from tests.phone.server import serve_phones


@pytest.fixture
def attached():
    """The adb server's phones, by serial."""
    with serve_phones(phones := {"usb1": new_phone()}):
        yield phones


@pytest.fixture
def phone(attached):
    return attached["usb1"]


@pytest.fixture
def drive(attached, tmp_path):
    """Gives a driver of a target, not yet started."""
    with ExitStack() as drivers:
        yield lambda target: drivers.enter_context(Driver(AndroidDevice(target, tmp_path), tmp_path))
