import pytest

from skillstream import Target
from tests.devices.contract import DeviceContract
from tests.phone.views import V, button, column, entry, text


def first_screen(phone):
    form = {"name": "Ann", "saves": 0, "active": False}
    return lambda: column(
        entry(form, "name", "Name", "edit"),
        entry(form, "password", "Password", "edit", password=True),
        V("CheckBox", "Active", checked=form["active"], tap=lambda: form.update(active=not form["active"])),
        "removed" not in form and button("Save", lambda: form.update(saves=form["saves"] + 1)),
        button("Locked", lambda: None, enabled=False),
        button("Remove", lambda: form.update(removed=True)),
        button("Later", lambda: phone.later(0.05, lambda: form.update(late="Arrived"))),
        text(f"Saved {form['saves']}"),
        text(form.get("late", "")),
    )


class TestAndroidDevice(DeviceContract):
    @pytest.fixture
    def app(self, phone, drive):
        phone.apps["com.example.form"] = ("Form", first_screen)
        driver = drive(Target("android://usb1/com.example.form"))
        driver.start()
        return driver
