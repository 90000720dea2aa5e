"""The simulated phone's apps, and the data that they start with."""

from tests.phone.apps import browser, calendar, clock, contacts, messages, settings
from tests.phone.phone import Phone

_NAMES = (
    "Ada Moss, Ann Lee, Bo Chen, Cara Diaz, Dev Patel, Eli Stone, Fay Wong, Gus Hale, Hana Sato, Ivo Marsh, Jo Park, "
    "Kai Berg, Lena Fox, Max Roth, Nia Cole, Omar Aziz, Pia Lund, Quin Ray, Rosa Vega, Sam Ito, Tess Ward, Uma Rao, "
    "Vic Nash, Wes Kim, Xia Lin, Yuri Orlov, Zoe Hart, Zuri Bell"
)
NAMES = _NAMES.split(", ")
EVENTS = ["Dentist", "Team lunch", "Yoga class", "Budget review", "Piano lesson", "Car service"]


def first_data():
    return {
        "settings": {"wifi_on": 0, "bluetooth_on": 1, "airplane_mode_on": 0, "screen_brightness": 102},
        "contacts": [{"name": name, "number": f"+1202555{100 + at:04}", "note": ""} for at, name in enumerate(NAMES)],
        "alarms": [{"time": "08:30", "on": False}, {"time": "09:00", "on": False}],
        "stopwatch": False,
        "events": [{"title": title, "date": f"2031-05-{10 + at}"} for at, title in enumerate(EVENTS)],
        "sent": [],
        "visited": [],
    }


def new_phone(**traits) -> Phone:
    apps = (browser, calendar, clock, contacts, messages, settings)
    return Phone({app.PACKAGE: (app.NAME, app.first_screen) for app in apps}, first_data, **traits)
