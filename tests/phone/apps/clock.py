from datetime import datetime
from functools import partial

from tests.phone.views import V, across, alert, button, column, entry, icon, page, rows, text

PACKAGE, NAME = "com.google.android.deskclock", "Clock"


def time_picker(phone, chosen):
    """The framework's own: a dial, or two unlabelled fields and a spinner."""
    form = {"hour": "6", "minute": "00", "half": "AM"}

    def choose(half):
        form["half"] = half
        phone.close()

    def halves():
        options = (
            V("CheckedTextView", h, "text1", tap=partial(choose, h), checked=h == form["half"]) for h in ("AM", "PM")
        )
        return column(*options, kind="ListView")

    def accept():
        phone.close()
        chosen(datetime.strptime("{hour}:{minute} {half}".format_map(form), "%I:%M %p").strftime("%H:%M"))

    def draw():
        if "typing" in form:
            spinner = column(
                V("CheckedTextView", form["half"], "text1", checked=False), kind="Spinner", id="am_pm_spinner"
            )
            spinner.tap = partial(phone.show, halves)
            hour, minute = (entry(form, part, "", f"input_{part}") for part in ("hour", "minute"))
            body = [text("Type in time", "top_label"), across(hour, text(":", "input_separator"), minute, spinner)]
        else:
            dial = (V("RadialTimePickerView$RadialPickerTouchHelper", desc=str(hour)) for hour in range(1, 13))
            toggle = icon(
                "Switch to text input mode for the time input.", lambda: form.update(typing=""), "toggle_mode"
            )
            body = [
                across(text(form["hour"], "hours"), text(":"), text(form["minute"], "minutes")),
                across(*dial),
                toggle,
            ]
        return alert("", button("Cancel", phone.close, "button2"), button("OK", accept, "button1"), body=body)

    phone.show(draw)


def first_screen(phone):
    shown = {"tab": "Alarm"}

    def card(alarm):
        said = datetime.strptime(alarm["time"], "%H:%M").strftime("%-I:%M\u200a%p")
        toggle = V("Switch", id="onoff", checked=alarm["on"], tap=lambda: alarm.update(on=not alarm["on"]), width=200)
        parts = across(text(said, "digital_clock", tap=lambda: None), text("Every day", "days_of_week"), toggle)
        remove = partial(phone.data["alarms"].remove, alarm)
        return column(parts, kind="CardView", desc=" Alarm", tap=lambda: None, swipe=remove)

    def add(time):
        phone.data["alarms"].append({"time": time, "on": True})

    def tab(name):
        chosen = name == shown["tab"]
        go = None if chosen else lambda: shown.update(tab=name)
        return column(
            text(name, "label"), kind="FrameLayout", id=f"tab_menu_{name.lower()}", desc=name, tap=go, selected=chosen
        )

    def draw():
        if shown["tab"] == "Alarm":
            cards = rows(*map(card, sorted(phone.data["alarms"], key=lambda each: each["time"])))
            body = [cards, button("", partial(time_picker, phone, add), "fab", desc="Add alarm")]
        else:
            runs = phone.data["stopwatch"]
            fab = button("", lambda: phone.data.update(stopwatch=not runs), "fab", desc="Pause" if runs else "Start")
            body = [rows(), runs and text("Lap 1", "lap_number"), fab]
        return page(shown["tab"], *body, across(tab("Alarm"), tab("Stopwatch")))

    return draw
