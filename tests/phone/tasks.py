"""Fifteen kinds of task on the simulated phone, each with what it must do to the phone's data."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from random import Random

from skillstream import Target
from skillstream.devices.android.checks import Check
from tests.phone.apps import EVENTS, NAMES, browser, calendar, clock, contacts, messages, settings


@dataclass(frozen=True)
class PhoneTask:
    name: str
    package: str
    wordings: tuple[str, str, str]
    """The standard one, AndroidWorld's where it has one that fits; a paraphrase; a colloquial one."""
    steps: Callable
    change: Callable[[dict, dict], object]
    """Does to the data what the task should. Gives the answer, if the task is a question."""
    draw: Callable[[Random], dict] = lambda _: {}
    origins: tuple[str, ...] = ()
    verify: Check | None = None
    """For a task of which the screen gives no proof."""

    def target(self, serial="", **options) -> Target:
        return Target(
            f"android://{serial}/{self.package}", **{"origins": self.origins, "verify": self.verify} | options
        )


def _clicks(*labels, then=None):
    def steps(lesson, values):
        for label in labels:
            lesson.click(label.format_map(values))
        if then:
            then(lesson, values)

    return steps


def _switch(name, wordings, section, label, setting, on):
    steps = _clicks(section, then=lambda lesson, _: lesson.check(label, on))
    return PhoneTask(
        name, settings.PACKAGE, wordings, steps, lambda data, _: data["settings"].update({setting: int(on)})
    )


def _set_alarm(lesson, values):
    hour, minute, half = values["time"].replace(":", " ").split()
    lesson.click("Add alarm")
    lesson.click("Switch to text input mode for the time input.")
    lesson.type("Type in time", hour)
    lesson.type(":", minute)
    lesson.click("am_pm_spinner")
    lesson.click(half.upper())
    lesson.click("OK")


def _add_contact(lesson, values):
    lesson.click("Create contact")
    lesson.type("Name", values["name"])
    lesson.type("Phone", values["number"])
    lesson.click("Save")


def _set_note(lesson, values):
    lesson.type("Notes", values["note"])
    lesson.click("Save")


def _delete_contact(lesson, values):
    lesson.long_press(values["name"])
    lesson.click("Delete")


def _send(lesson, values):
    lesson.type("thread_type_message", values["message"])
    lesson.click("Send")


def _send_to_number(lesson, values):
    lesson.click("New conversation")
    lesson.type("Add Contact or Number…", values["number"])
    lesson.click("Confirm")
    _send(lesson, values)


def _add_event(lesson, values):
    day = date.fromisoformat(values["date"])
    lesson.click("Create new event")
    lesson.type("Add title", values["title"])
    lesson.click("Start date")
    for _ in range(day.month - calendar.TODAY.month):
        lesson.click("Next month")
    for label in (str(day.day), "OK", "Save"):
        lesson.click(label)


def _search(lesson, values):
    lesson.click("Search or type URL")
    lesson.type("Search or type URL", values["query"])
    lesson.press("Enter")


def contact(data, values):
    return next(each for each in data["contacts"] if each["name"] == values["name"])


def _in_24_hours(time):
    return datetime.strptime(time, "%I:%M %p").strftime("%H:%M")


def _number(random):
    return f"+1415555{random.randrange(100, 200):04}"


_PHRASES = ["Running late", "See you at the gate", "Bring the blue folder", "Back on the train", "Lunch was great"]
_NEWCOMERS = ["Hugo Silva", "Mina Adler", "Noor Haddad", "Theo Grant", "Ines Duarte", "Ravi Menon"]
_TITLES = ["Book club", "Vet visit", "Tax meeting", "Swim practice", "Board games"]
_QUERIES = ["tide tables", "lentil soup", "bus timetable", "chess openings", "weather Lisbon"]

_TASKS = [
    _switch(
        "wifi",
        ("Turn wifi on.", "Switch on wifi", "get me on the wifi"),
        *("Network & internet", "Wi-Fi", "wifi_on", True),
    ),
    _switch(
        "bluetooth",
        ("Turn bluetooth off.", "Disable bluetooth", "kill the bluetooth"),
        *("Connected devices", "Use Bluetooth", "bluetooth_on", False),
    ),
    _switch(
        "airplane",
        ("Turn airplane mode on.", "Enable airplane mode", "we're taking off, flight mode please"),
        *("Network & internet", "Airplane mode", "airplane_mode_on", True),
    ),
    PhoneTask(
        "brightness",
        settings.PACKAGE,
        ("Turn brightness to the max value.", "Set the brightness to max", "crank the screen all the way up"),
        _clicks("Display", then=lambda lesson, _: lesson.type("Display brightness", "max")),
        lambda data, _: data["settings"].update(screen_brightness=255),
        verify=Check(setting="system screen_brightness", equals=("255",)),
    ),
    PhoneTask(
        "alarm",
        clock.PACKAGE,
        ("Set an alarm for {time}.", "Create an alarm at {time}", "wake me up at {time}"),
        _set_alarm,
        lambda data, values: data["alarms"].append({"time": _in_24_hours(values["time"]), "on": True}),
        lambda random: {
            "time": f"{random.randint(1, 11)}:{random.randrange(15, 60, 10)} {random.choice(['am', 'pm'])}"
        },
    ),
    PhoneTask(
        "stopwatch",
        clock.PACKAGE,
        ("Run the stopwatch.", "Start the stopwatch", "time me, starting now"),
        _clicks("Stopwatch", "Start"),
        lambda data, _: data.update(stopwatch=True),
    ),
    PhoneTask(
        "add contact",
        contacts.PACKAGE,
        (
            "Create a new contact for {name}. Their number is {number}.",
            "Add a contact for {name} with the number {number}",
            "save {name} in my phone, it's {number}",
        ),
        _add_contact,
        lambda data, values: data["contacts"].append({**values, "note": ""}),
        lambda random: {"name": random.choice(_NEWCOMERS), "number": _number(random)},
    ),
    PhoneTask(
        "note",
        contacts.PACKAGE,
        ('Set the note of {name} to "{note}".', 'Change the note of {name} to "{note}"', 'jot "{note}" down on {name}'),
        _clicks("{name}", "Edit contact", then=_set_note),
        lambda data, values: contact(data, values).update(note=values["note"]),
        lambda random: {"name": random.choice(NAMES), "note": random.choice(_PHRASES)},
    ),
    PhoneTask(
        "delete contact",
        contacts.PACKAGE,
        ("Delete the contact {name}.", "Remove the contact {name}", "get rid of {name}"),
        _delete_contact,
        lambda data, values: data["contacts"].remove(contact(data, values)),
        lambda random: {"name": random.choice(NAMES)},
    ),
    PhoneTask(
        "look up",
        contacts.PACKAGE,
        ("What is the number of {name}?", "Look up the number of {name}", "how do I ring {name}"),
        _clicks("{name}", then=lambda lesson, _: lesson.read("Mobile")),
        lambda data, values: contact(data, values)["number"],
        lambda random: {"name": random.choice(NAMES)},
    ),
    PhoneTask(
        "text contact",
        contacts.PACKAGE,
        ('Text "{message}" to {name}.', 'Send {name} the text "{message}"', 'ping {name}, say "{message}"'),
        _clicks("{name}", "Text", then=_send),
        lambda data, values: data["sent"].append(
            {"address": contact(data, values)["number"], "body": values["message"]}
        ),
        lambda random: {"name": random.choice(NAMES), "message": random.choice(_PHRASES)},
        origins=(f"android:///{messages.PACKAGE}",),
    ),
    PhoneTask(
        "text number",
        messages.PACKAGE,
        (
            "Send a text message using Simple SMS Messenger to {number} with message: {message}",
            'Send an SMS to {number} saying "{message}"',
            'shoot {number} a quick "{message}"',
        ),
        _send_to_number,
        lambda data, values: data["sent"].append({"address": values["number"], "body": values["message"]}),
        lambda random: {"number": _number(random), "message": random.choice(_PHRASES)},
    ),
    PhoneTask(
        "add event",
        calendar.PACKAGE,
        (
            "Create a calendar event on {date} with the title '{title}'.",
            "Add an event titled '{title}' on {date}",
            "pencil in '{title}' for {date}",
        ),
        _add_event,
        lambda data, values: data["events"].append(dict(values)),
        lambda random: {
            "title": random.choice(_TITLES),
            "date": f"2031-0{random.randint(5, 8)}-{random.randint(13, 28)}",
        },
    ),
    PhoneTask(
        "delete event",
        calendar.PACKAGE,
        ("Delete the calendar event with the title '{title}'", "Remove the event titled '{title}'", "scrap '{title}'"),
        _clicks("{title}", "Delete", "Delete"),
        lambda data, values: data.update(events=[each for each in data["events"] if each["title"] != values["title"]]),
        lambda random: {"title": random.choice(EVENTS)},
    ),
    PhoneTask(
        "search",
        browser.PACKAGE,
        ('Search the web for "{query}".', 'Find "{query}" on the web', 'google "{query}" for me'),
        _search,
        lambda data, values: data["visited"].append(values["query"]),
        lambda random: {"query": random.choice(_QUERIES)},
    ),
]
TASKS = {task.name: task for task in _TASKS}
