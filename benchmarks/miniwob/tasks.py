"""The task types that are procedures, each with the lessons that teach it: one for each of its wordings."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

_LIST = re.compile(r"\w+_list")


@dataclass(frozen=True)
class Wording:
    """`steps` gets the lesson and the values. A value whose name ends in `_list` is split at its commas."""

    template: str
    steps: Callable[..., object]
    suits: Callable[..., bool] = lambda **_: True
    """Whether an episode with these values shows the task well enough to teach it."""

    def values_in(self, instruction: str) -> dict[str, Any] | None:
        found = re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^>\"]+)", re.escape(self.template)), instruction)
        if found is None:
            return None
        values = {name: text.split(", ") if _LIST.fullmatch(name) else text for name, text in found.groupdict().items()}
        return values if self.suits(**values) else None


def _do(*steps: tuple[Any, ...]) -> Callable[..., None]:
    """Steps as tuples of a verb and its arguments, in which `{name}` is a value and a dict holds the options."""

    def take(lesson: Any, **values: str) -> None:
        for verb, *given in steps:
            options = given.pop() if given and isinstance(given[-1], dict) else {}
            filled = {
                name: each.format_map(values) if isinstance(each, str) else each for name, each in options.items()
            }
            getattr(lesson, verb)(*(each.format_map(values) for each in given), **filled)

    return take


SUBMIT = ("click", "Submit", {"role": "button"})


def _tick(lesson: Any, label_list: list[str]) -> None:
    for label in label_list:
        lesson.check(label)
    lesson.click("Submit")


def _pick_date(lesson: Any, date: str) -> None:
    day = datetime.strptime(date, "%m/%d/%Y")
    lesson.click("Date")
    for _ in range(12 - day.month):
        lesson.click("Prev")
    lesson.click(str(day.day))
    lesson.click("Submit")


def _is_clear(date: str) -> bool:
    return int(date[3:5]) > 12


def _copy(label: str, into: str) -> Callable[..., None]:
    def take(lesson: Any, **values: str) -> None:
        lesson.type(into, lesson.read(label.format_map(values), name="value"))
        lesson.click("Submit")

    return take


def _complete(lesson: Any, start: str, end: str = "") -> None:
    lesson.type("Tags", start)
    while not (offers := [e.name for e in lesson.screen.elements if e.name.startswith(start) and e.name.endswith(end)]):
        lesson.hover("Tags")  # the list opens after a pause
    lesson.click(offers[0])
    lesson.click("Submit")


_CHECKBOXES = [
    Wording("Select {label_list} and click Submit.", _tick, lambda label_list: len(label_list) > 1),
    Wording("Select nothing and click Submit.", _do(SUBMIT)),
]
_DATE = [Wording("Select {date} as the date and hit submit.", _pick_date, _is_clear)]
_TEXT = [Wording('Enter "{text}" into the text field and press Submit.', _do(("type", "tt", "{text}"), SUBMIT))]
_BUTTON = [Wording('Click on the "{label}" button.', _do(("click", "{label}", {"role": "button"})))]
_TWO_BUTTONS = [Wording("Click button {label}.", _do(("click", "{label}", {"role": "button"})))]
_LOG_IN = 'Enter the username "{user}" and the password "{password}" into the text fields and press login.'
_CREDENTIALS = (("type", "Username", "{user}"), ("type", "Password", "{password}"))
_AUTOCOMPLETE = [
    Wording('Enter an item that starts with "{start}" and ends with "{end}".', _complete),
    Wording('Enter an item that starts with "{start}".', _complete),
]
_MOVIE = "Search for {genre} movies directed by {director} from year {year}."
_EMAIL = "Find the email by {sender} and "
_OPEN = ("click", "{sender}")

TASKS: dict[str, list[Wording]] = {
    "choose-date": _DATE,
    "choose-date-easy": _DATE,
    "choose-date-medium": _DATE,
    "choose-date-nodelay": _DATE,
    "choose-list": [
        Wording("Select {item} from the list and click Submit.", _do(("select", "options", "{item}"), SUBMIT))
    ],
    "click-button": _BUTTON,
    "click-button-sequence": [
        Wording("Click button ONE, then click button TWO.", _do(("click", "ONE"), ("click", "TWO")))
    ],
    "click-checkboxes": _CHECKBOXES,
    "click-checkboxes-large": _CHECKBOXES[:1],
    "click-checkboxes-transfer": _CHECKBOXES,
    "click-dialog": [Wording('Close the dialog box by clicking the "x".', _do(("click", "Close")))],
    "click-dialog-2": [
        Wording(
            'Click the button in the dialog box labeled "{label}".',
            _do(("click", "{label}")),
            lambda label: label == "OK",
        ),
        Wording('Click the button in the dialog box labeled "x".', _do(("click", "Close"))),
    ],
    "click-link": [Wording('Click on the link "{label}".', _do(("click", "{label}")))],
    "click-menu": [
        Wording("Select {a}>{b}>{c}", _do(("hover", "{a}"), ("hover", "{b}"), ("click", "{c}"))),
        Wording("Select {a}>{b}", _do(("hover", "{a}"), ("click", "{b}"))),
        Wording("Select {a}", _do(("click", "{a}"))),
    ],
    "click-option": [Wording("Select {label} and click Submit.", _do(("check", "{label}"), SUBMIT))],
    "click-tab": [Wording("Click on Tab #{number}.", _do(("click", "Tab #{number}", {"role": "link"})))],
    "click-test": [Wording("Click the button.", _do(("click", "Click Me!")))],
    "click-test-2": _TWO_BUTTONS,
    "copy-paste": [
        Wording(
            "Copy the text in the textarea below, paste it into the textbox and press Submit.",
            _copy("to-copy", "answer-input"),
        )
    ],
    "email-inbox-delete": [
        Wording(_EMAIL + "click the trash icon to delete it.", _do(("click", "trash", {"near": "{sender}"})))
    ],
    "email-inbox-forward": [
        Wording(
            _EMAIL + "forward that email to {to}.",
            _do(_OPEN, ("click", "Forward"), ("type", "to", "{to}"), ("click", "send-forward")),
        )
    ],
    "email-inbox-important": [
        Wording(_EMAIL + "click the star icon to mark it as important.", _do(("click", "star", {"near": "{sender}"})))
    ],
    "email-inbox-reply": [
        Wording(
            _EMAIL + 'reply to them with the text "{text}".',
            _do(_OPEN, ("click", "Reply"), ("type", "reply-text", "{text}"), ("click", "send-reply")),
        )
    ],
    "enter-date": [
        Wording(
            "Enter {date} as the date and hit submit.",
            lambda lesson, date: _do(("type", "tt", f"{datetime.strptime(date, '%m/%d/%Y'):%Y-%m-%d}"), SUBMIT)(lesson),
            _is_clear,
        )
    ],
    "enter-password": [
        Wording(
            'Enter the password "{password}" into both text fields and press submit.',
            _do(("type", "Password", "{password}"), ("type", "Verify password", "{password}"), SUBMIT),
        )
    ],
    "enter-text": _TEXT,
    "enter-text-dynamic": _TEXT,
    "enter-time": [
        Wording(
            "Enter {time} as the time and press submit.",
            lambda lesson, time: _do(("type", "tt", f"{datetime.strptime(time, '%I:%M %p'):%H:%M}"), SUBMIT)(lesson),
        )
    ],
    "focus-text": [Wording("Focus into the textbox.", _do(("click", "tt")))],
    "form-sequence-3": [
        Wording(
            'Choose {height} from the dropdown, then click the button labeled "{label}".',
            _do(("click", "▾"), ("click", "{height}"), ("click", "{label}")),
        )
    ],
    "login-user": [Wording(_LOG_IN, _do(*_CREDENTIALS, ("click", "Login")))],
    "multi-orderings": [
        Wording(
            _MOVIE,
            _do(
                ("type", "Genre", "{genre}"),
                ("type", "Director", "{director}"),
                ("type", "Year", "{year}"),
                ("click", "Submit"),
            ),
        )
    ],
    "read-table": [Wording("Enter the value of {key} into the text field and press Submit.", _copy("{key}", "tt"))],
    "unicode-test": _BUTTON,
    "use-autocomplete": _AUTOCOMPLETE,
    "use-spinner": [
        Wording("Select {number} with the spinner and hit Submit.", _do(("type", "Select a value", "{number}"), SUBMIT))
    ],
}
