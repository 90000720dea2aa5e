"""Picks a phone that is fit for a run and free, and opens apps on it."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from filelock import BaseFileLock, FileLock, Timeout

from skillstream.devices.android.link import Adb, Link
from skillstream.errors import DeviceError

_ADVICE = {
    "unauthorized": 'is unauthorised. Unlock it, and accept "Allow USB debugging?" on its screen.',
    "offline": "is offline. Plug it in again, or turn its USB or wireless debugging off and on.",
    "no": "may not be opened by this user. Add a udev rule for it.",  # adb says "no permissions"
    "": "is not attached. Plug it in with USB debugging on; `adb devices` lists the serials.",
}
_LOCKED = re.compile(r"(?:mDreamingLockscreen|mShowingLockscreen|isStatusBarKeyguard|isKeyguardShowing)=true")
_LAUNCHER = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")
_AFRESH, _AS_LEFT = "0x10008000", "0x10200000"
"""Intent flags. A force-stop would also start an app afresh, but cancels its alarms."""


def usable(serials: Sequence[str], states: Mapping[str, str]) -> list[str]:
    """Those of a target's phones that adb can use. With no serials, it means the only one."""
    if not serials and len(states) != 1:
        raise DeviceError(
            f"Several phones are attached ({', '.join(states)}). Name one, as in android://{min(states)}/PACKAGE."
            if states
            else "No phone is attached. Plug one in with USB debugging on."
        )
    wanted = serials or list(states)
    if ready := [serial for serial in wanted if states.get(serial) == "device"]:
        return ready
    faults = ((serial, states.get(serial, "")) for serial in wanted)
    raise DeviceError(
        " ".join(f"Phone {s} {_ADVICE.get(state, f'is in {state} mode. Restart it.')}" for s, state in faults)
    )


def take(adb: Adb, serial: str) -> BaseFileLock | None:
    """The phone's lock, which spans processes and homes, or None if another run has it."""
    name = quote(f"skillstream-{os.getuid()}-{adb.host}-{adb.port}-{serial}.lock", safe="")
    lock = FileLock(Path(tempfile.gettempdir(), name), thread_local=False)
    with suppress(Timeout):
        lock.acquire(blocking=False)
        return lock
    return None


def wake(link: Link) -> None:
    link.shell(["input", "keyevent", "KEYCODE_WAKEUP"])
    if _LOCKED.search(link.shell(["dumpsys", "window"])):
        raise DeviceError(
            f'Phone {link.serial} is locked. Unlock it; "Stay awake" in its developer options keeps it so.'
        )


def version_of(link: Link, package: str) -> str:
    """An updated system app lists two. The first is the one that runs."""
    found = re.search(r"\bversionName=(.*)", link.shell(["dumpsys", "package", package]))
    return found[1].strip() if found else ""


def launch(link: Link, package: str, *, afresh: bool) -> None:
    found = link.shell(["cmd", "package", "resolve-activity", "--brief", *_LAUNCHER, package]).split()
    if not (found and found[-1].startswith(f"{package}/")):
        raise DeviceError(f"Phone {link.serial} has no app {package}. `adb shell pm list packages` lists them.")
    said = link.shell(["am", "start", "-W", *_LAUNCHER, "-f", _AFRESH if afresh else _AS_LEFT, "-n", found[-1]])
    if failure := re.search(r"^(?:Error|Exception|Security).*", said, re.MULTILINE):
        raise DeviceError(f"{package} did not start. Try it on the phone. {failure[0]}")
