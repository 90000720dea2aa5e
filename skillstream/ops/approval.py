"""A ready-made `approve` hook."""

import sys
import threading

import click

from skillstream.ops.printing import printable
from skillstream.schemas.target import HookTask

_TERMINAL = threading.Lock()


def ask(task: HookTask) -> bool:
    """Ask in the terminal before a commit. Where there is none, nobody approves."""
    if not sys.stdin.isatty():
        return False
    with _TERMINAL:  # runs on several devices may ask at once
        return click.confirm(printable(f"{task.instruction}\nNext: {task.commit}. Send it?"), err=True)
