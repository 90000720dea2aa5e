"""A lesson's steps as lines of text, from a file or a prompt: `type "Name" "Editors"`."""

import re
import sys
from collections.abc import Callable
from pathlib import Path

import click

from skillstream.errors import StepError, UsageError
from skillstream.llm.rendering import render
from skillstream.ops.lesson import Lesson, Steps
from skillstream.ops.printing import printable
from skillstream.runs.teacher import Order
from skillstream.skills.screens.view import View
from skillstream.skills.text.template import QUOTES

MAX_BYTES = 1_000_000

_FORMS = {
    "click": "click LABEL",
    "double_click": "double_click LABEL",
    "right_click": "right_click LABEL",
    "type": "type LABEL TEXT",
    "select": "select LABEL OPTION",
    "check": "check LABEL [on|off]",
    "press": "press KEY [LABEL]",
    "hover": "hover LABEL",
    "scroll": "scroll up|down",
    "upload": "upload LABEL PATH",
    "download": "download LABEL",
    "back": "back",
    "long_press": "long_press LABEL",
    "swipe": "swipe up|down|left|right [LABEL]",
    "launch": "launch PACKAGE",
    "home": "home",
    "read": "read LABEL",
    "read_table": "read_table [LABEL]",
    "expect": "expect TEXT",
}
_TYPED: dict[str, Callable[[str], object]] = {"nth": int, "optional": {"yes": True, "no": False}.__getitem__}
_QUOTED = "|".join(rf"{opening}.*?{closing}(?=\s|$)" for opening, closing in QUOTES.items())
_WORD = re.compile(rf"(?:(role|near|nth|slot|name|label|optional)=)?(?:({_QUOTED})|(\S+))", re.IGNORECASE)
_HELP = (
    f"Steps: {'; '.join(_FORMS.values())}.\n"
    "Quote text that has spaces. Add role=ROLE or near=TEXT to pick one of several."
)


class _Orders(Steps[Order, Order]):
    def take(self, order: Order) -> Order:
        return order


def parse_step(line: str) -> Order:
    verb, rest = [*line.split(maxsplit=1), ""][:2]
    if (verb := verb.lower()) not in _FORMS:
        raise StepError(f'"{verb[:40]}" is not a step. There are: {", ".join(_FORMS)}.')
    given: list[object] = []
    options: dict[str, object] = {}
    for option, quoted, bare in _WORD.findall(rest):
        if bare[:1] in QUOTES:
            raise StepError("A quote is not closed, or has no space after it.")
        if option:
            options[option.lower()] = bare or quoted[1:-1]
        else:
            given.append(bare or quoted[1:-1])
    method, wrong = getattr(_Orders(), verb), StepError(f"Write it as: {_FORMS[verb]}. Quote text that has spaces.")
    if verb == "check" and len(given) == 2:
        if str(given[1]).lower() not in ("on", "off"):
            raise wrong
        given[1] = str(given[1]).lower() == "on"
    try:
        options |= {name: read(str(options[name]).lower()) for name, read in _TYPED.items() if name in options}
        order: Order = method(*given, **options)
    except (TypeError, ValueError, KeyError):
        raise wrong from None
    return order


def read_steps(path: Path) -> dict[str, Order]:
    """Every step of the file, by where it stands. All are checked before any is taken."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is larger than {MAX_BYTES:,} bytes, which is the limit for a file of steps.")
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it with that encoding.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    orders = {}
    for number, line in enumerate(lines, 1):
        if _says_something(line):
            where = f"{path}, line {number}"
            try:
                orders[where] = parse_step(line)
            except StepError as error:
                raise UsageError(f"{where}: {error}") from None
    if not orders:
        raise UsageError(f"{path} has no steps. {_HELP}")
    return orders


def take_steps(lesson: Lesson, orders: dict[str, Order]) -> None:
    for where, order in orders.items():
        try:
            lesson.take(order)
        except StepError as error:
            raise StepError(f"{where}: {error}") from None


def prompt_for_steps(lesson: Lesson) -> None:
    """Ask until "done". A person may mend a step that failed; steps from a pipe end at the first."""
    person = sys.stdin.isatty()
    if person:
        click.echo(f"{_HELP}\n`screen` lists what is there, `done` ends the lesson, and Ctrl-C drops it.", err=True)
        click.echo("`type LABEL` alone asks for the text without showing it.", err=True)
    while True:
        click.echo("step> " * person, nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() == "done":
            return
        try:
            if line.strip().lower() == "screen":
                click.echo(printable(render(View(lesson.screen))), err=True)
            elif person and line.lower().split()[:1] == ["type"] and len(_WORD.findall(line)) == 2:
                label = parse_step(f'{line.strip()} ""').label or ""
                lesson.type(label, click.prompt("text", hide_input=True, err=True))
            elif _says_something(line):
                lesson.take(parse_step(line))
        except UsageError as error:
            if not person:
                raise
            click.echo(printable(str(error)), err=True)


def _says_something(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")
