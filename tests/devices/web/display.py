"""A virtual X display, and a keyboard and mouse on it that the browser cannot tell from a person's."""

import ctypes
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager


class Hands:
    def __init__(self, name: str) -> None:
        self.name = name
        self._x, self._test = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(name.encode()))

    def click(self, x: int, y: int) -> None:
        self._test.XTestFakeMotionEvent(self._display, -1, x, y, 0)
        for down in (True, False):
            self._test.XTestFakeButtonEvent(self._display, 1, down, 0)
        self._x.XSync(self._display, False)

    def press(self, *chord: str) -> None:
        codes = [self._x.XKeysymToKeycode(self._display, self._x.XStringToKeysym(key.encode())) for key in chord]
        for code, down in [(code, True) for code in codes] + [(code, False) for code in reversed(codes)]:
            self._test.XTestFakeKeyEvent(self._display, code & 0xFF, down, 0)
        self._x.XSync(self._display, False)

    def close(self) -> None:
        self._x.XCloseDisplay(self._display)


@contextmanager
def virtual_display() -> Iterator[Hands]:
    ours, theirs = os.pipe()
    command = ["Xvfb", "-displayfd", str(theirs), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[theirs], stderr=subprocess.DEVNULL) as server:
        os.close(theirs)
        try:
            with os.fdopen(ours) as number:
                hands = Hands(f":{int(number.readline())}")
            try:
                yield hands
            finally:
                hands.close()
        finally:
            server.terminate()
