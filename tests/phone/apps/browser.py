from tests.phone.views import across, column, entry, icon, text

PACKAGE, NAME = "com.android.chrome", "Chrome"


def first_screen(phone):
    form = {}

    def go():
        phone.data["visited"].append(form["query"])
        form["shown"] = form["query"]

    def draw():
        bar = across(
            entry(form, "query", "Search or type URL", "url_bar", enter=go), icon("More options", lambda: None)
        )
        said = f"Results for {form['shown']}" if "shown" in form else "Discover"
        return column(bar, column(text("Web"), text(said), kind="WebView"))

    return draw
