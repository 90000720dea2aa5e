"""The timed tasks as a person writes them in Playwright, and as their page loads alone."""

from playwright.sync_api import Page, expect

from tests.apps.django_tasks import Values


def log_in(page: Page, address: str, values: Values) -> None:
    page.goto(address)
    page.get_by_label("Username").fill(values["username"])
    page.get_by_label("Password").fill(values["password"])
    page.get_by_role("button", name="Log in").click()
    expect(page.get_by_role("heading", name="Site administration")).to_be_visible()


def add_group(page: Page, address: str, values: Values) -> None:
    page.goto(address)
    page.get_by_role("link", name="Groups").click()
    page.get_by_role("link", name="Add group").click()
    page.get_by_label("Name:").fill(values["name"])
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was added successfully")).to_be_visible()


def add_user(page: Page, address: str, values: Values) -> None:
    page.goto(address)
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="Add user").click()
    page.get_by_label("Username").fill(values["username"])
    page.get_by_label("Password:", exact=True).fill(values["password"])
    page.get_by_label("Password confirmation").fill(values["password"])
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_label("First name").fill(values["first_name"])
    page.get_by_label("Last name").fill(values["last_name"])
    page.get_by_label("Email address").fill(values["email"])
    page.get_by_label("Staff status").check()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()


def load_group_pages(page: Page, address: str, values: Values) -> None:
    _load(page, address, "auth/group/", [{"name": values["name"]}])


def load_user_pages(page: Page, address: str, values: Values) -> None:
    account = {"username": values["username"], "password1": values["password"], "password2": values["password"]}
    details = {field: values[field] for field in ("first_name", "last_name", "email")} | {"is_staff": True}
    _load(page, address, "auth/user/", [account, details])


_SUBMIT = """fields => {
  const form = document.querySelector("#content-main form");
  for (const [name, value] of Object.entries(fields)) form.elements[name][value === true ? "checked" : "value"] = value;
  form.submit();
}"""


def _load(page: Page, address: str, section: str, forms: list[dict]) -> None:
    """The same pages and posts, with nothing located, clicked or checked."""
    for path in ("", section, f"{section}add/"):
        page.goto(address + path, wait_until="domcontentloaded")
    for fields in forms:
        with page.expect_navigation(wait_until="domcontentloaded"):
            page.evaluate(_SUBMIT, fields)
