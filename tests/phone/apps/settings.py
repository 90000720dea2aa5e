from functools import partial

from tests.phone.views import V, column, page, row, rows, text

PACKAGE, NAME = "com.android.settings", "Settings"
_OTHERS = "Apps Notifications Battery Storage Sound Wallpaper Accessibility Security Privacy Location Safety Accounts"


def first_screen(phone):
    def switch(title, name):
        values = phone.data["settings"]
        toggle = V("Switch", "ON" if values[name] else "OFF", "switch_widget", checked=bool(values[name]))
        return row(title, tap=lambda: values.update({name: 1 - values[name]}), end=toggle)

    def section(title, summary, body=tuple):
        return row(title, summary, partial(phone.open, lambda: page(title, rows(*body()), up=phone.close)))

    def network():
        return (
            switch("Wi-Fi", "wifi_on"),
            section("Mobile network", "T-Mobile"),
            switch("Airplane mode", "airplane_mode_on"),
        )

    def display():
        values = phone.data["settings"]
        level = values["screen_brightness"]
        bar = V("SeekBar", f"{level}.0", "slider", "Display brightness")
        bar.slide = lambda share: values.update(screen_brightness=1 + round(254 * share))
        return (column(text("Brightness level", "title"), text(f"{round(level / 2.55)}%", "summary"), bar),)

    return lambda: page(
        NAME,
        rows(
            section("Network & internet", "Mobile, Wi-Fi, hotspot", network),
            section("Connected devices", "Bluetooth, pairing", lambda: [switch("Use Bluetooth", "bluetooth_on")]),
            *(section(title, f"{title} options") for title in _OTHERS.split()),
            section("Display", "Dark theme, font size, brightness", display),
        ),
    )
