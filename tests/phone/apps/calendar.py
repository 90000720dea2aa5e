from calendar import monthrange
from datetime import date, timedelta
from functools import partial

from tests.phone.views import V, across, alert, button, column, entry, icon, page, row, rows, text

PACKAGE, NAME = "com.google.android.calendar", "Calendar"
TODAY = date(2031, 5, 8)


def date_picker(phone, form):
    """The framework's own, which names its month only in the descriptions of the days."""
    shown = {"month": form["date"].replace(day=1), "day": form["date"]}

    def turn(days):
        shown["month"] = (shown["month"] + timedelta(days)).replace(day=1)

    def accept():
        form["date"] = shown["day"]
        phone.close()

    def draw():
        month = shown["month"]
        days = [month.replace(day=day + 1) for day in range(monthrange(month.year, month.month)[1])]
        cells = [V("View", str(d.day), desc=f"{d:%d %B %Y}", tap=partial(shown.update, day=d), width=120) for d in days]
        weeks = (across(*cells[at : at + 7]) for at in range(0, len(cells), 7))
        body = [
            text(f"{shown['day']:%a, %b %-d}", "date_picker_header_date"),
            column(
                column(column(*weeks, kind="View", id="month_view"), kind="ViewPager", id="day_picker_view_pager"),
                icon("Previous month", partial(turn, -1), "prev"),
                icon("Next month", partial(turn, 31), "next"),
            ),
        ]
        return alert("", button("Cancel", phone.close, "button2"), button("OK", accept, "button1"), body=body)

    phone.show(draw)


def first_screen(phone):
    def create():
        form = {"date": TODAY}

        def save():
            phone.data["events"].append({"title": form.get("title", ""), "date": form["date"].isoformat()})
            phone.close()

        def draw():
            day = f"{form['date']:%a, %b %-d, %Y}"
            start = text(day, desc=f"Start date: {day}", tap=partial(date_picker, phone, form))
            fields = rows(entry(form, "title", "Add title", "title"), column(start))
            return page("New event", fields, up=phone.close, actions=[button("Save", save, "save", width=200)])

        phone.open(draw)

    def details(event):
        def delete():
            phone.data["events"].remove(event)
            phone.close(2)
            phone.toast = "Event deleted"

        ask = partial(
            phone.show, lambda: alert("Delete this event?", button("Cancel", phone.close), button("Delete", delete))
        )
        phone.open(
            lambda: page(event["title"], text(event["date"], "when"), up=phone.close, actions=[icon("Delete", ask)])
        )

    def draw():
        events = sorted(phone.data["events"], key=lambda each: each["date"])
        listed = (row(e["title"], f"{date.fromisoformat(e['date']):%B %-d, %Y}", partial(details, e)) for e in events)
        return page("Schedule", rows(*listed), icon("Create new event", create, "floating_action_button"))

    return draw
