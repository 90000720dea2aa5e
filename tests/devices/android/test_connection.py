import subprocess
import sys
from pathlib import Path

import pytest

from skillstream import Target
from skillstream.errors import DeviceError, UsageError
from skillstream.ops.doctor import examine
from tests.devices.driver import names
from tests.phone.apps import new_phone
from tests.phone.server import ACTIONS, once

SETTINGS = "com.android.settings"


def test_an_empty_serial_means_the_only_phone_and_is_an_error_with_several(attached, drive):
    driver = drive(Target(f"android:///{SETTINGS}"))
    assert driver.start().address == f"android://usb1/{SETTINGS}/Settings"
    driver.finish()
    attached["usb2"] = new_phone()
    with pytest.raises(DeviceError, match=r"Several phones are attached \(usb1, usb2\)"):
        driver.start()


def test_a_pool_gives_each_run_a_phone_of_its_own_and_skips_a_locked_one(attached, drive):
    attached |= {"locked": new_phone(locked=True), "usb2": new_phone()}
    pool = Target(f"android://locked,usb1,usb2/{SETTINGS}", timeout=0.01)
    first, second, third = drive(pool), drive(pool), drive(pool)
    assert [each.start().address.split("/")[2] for each in (first, second)] == ["usb1", "usb2"]
    with pytest.raises(DeviceError, match="Another run is using the phone"):
        third.start()
    second.finish()
    assert "usb2" in third.start().address


def test_dials_a_wireless_phone_and_dials_again_when_it_drops(attached, drive):
    phone = attached["127.0.0.1:5555"] = new_phone(state="")
    driver = drive(Target(f"android://127.0.0.1:5555/{SETTINGS}"))
    driver.start()
    phone.state, phone.serving = "", False
    assert "Battery" in names(driver.observe())


@pytest.mark.parametrize(("restart", "title"), [(True, "Settings"), (False, "Battery")])
def test_the_target_says_whether_runs_restart_the_app(drive, restart, title):
    driver = drive(Target(f"android:///{SETTINGS}", restart=restart))
    driver.start()
    driver.act("click", "Battery")
    driver.finish()
    assert driver.start().title == title


@pytest.mark.parametrize("mishap", ["drop", "500", "dead"])
def test_never_sends_a_tap_again(phone, drive, mishap):
    driver = drive(Target(f"android:///{SETTINGS}"))
    driver.start()
    phone.faults.append(once(mishap))
    driver.act("click", "Battery")
    assert driver.observe().title == "Battery"
    assert [method for method, _ in phone.calls if method in ACTIONS] == ["click"]


def test_a_tap_that_the_phone_refuses_is_an_error_and_an_empty_dump_is_waited_out(phone, drive):
    phone.faults += [once("false"), once("empty", "dumpWindowHierarchy")]
    driver = drive(Target(f"android:///{SETTINGS}"))
    assert driver.start().busy
    with pytest.raises(DeviceError, match="did not take the input"):
        driver.act("click", "Battery")


def test_a_phone_that_hangs_times_out(phone, drive):
    phone.faults += [once("hang", "dumpWindowHierarchy"), lambda *_: "drop"]
    with pytest.raises(DeviceError, match="usb1 does not answer"):
        drive(Target(f"android:///{SETTINGS}", timeout=0.1)).start()


def test_doctor_explains_each_unfit_phone(attached, tmp_path):
    attached |= {"a": new_phone(state="unauthorized"), "b": new_phone(state="offline"), "c": new_phone(locked=True)}
    addresses = {serial: f"{serial}/{SETTINGS}" for serial in ("a", "b", "c", "d", "usb1")}
    addresses |= {"app": "usb1/com.example.absent", "pool": f"usb1,b/{SETTINGS}"}
    config = tmp_path / "skillstream.toml"
    config.write_text("".join(f'[targets.{name}]\naddress = "android://{at}"\n' for name, at in addresses.items()))
    said = {each.check: f"{each.status} {each.detail}" for each in examine(str(tmp_path / "home"), str(config), "")}
    assert "Allow USB debugging" in said["target a"]
    assert "is offline" in said["target b"]
    assert "is locked" in said["target c"]
    assert "is not attached" in said["target d"]
    assert "has no app com.example.absent" in said["target app"]
    assert said["target pool"].startswith("fault Phone b is offline")
    assert said["target usb1"].startswith("ok")


@pytest.mark.parametrize("address", ["android://usb1/com.a;reboot", "android://usb1/settings", "android://a b/"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(UsageError, match="not an address"):
        Target(address)


def test_the_web_side_loads_no_android_library():
    script = "import sys, skillstream.ops.cli, skillstream.ops.doctor, skillstream.ops.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "skillstream.ops.engine" in loaded
    assert not {"adbutils", "uiautomator2"} & set(loaded)


def test_the_manuals_commands_run_on_the_simulated_phone(pytestconfig, home, monkeypatch):
    monkeypatch.setenv("SKILLSTREAM_HOME", str(home))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    script = (pytestconfig.rootpath / "docs/android.md").read_text().split("```sh")[1].split("```")[0]
    command = ["bash", "-ec", script.replace("uv run ", "")]
    said = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, check=True).stderr
    assert "contacts changed: [{'name': 'Mina Adler'" in said
