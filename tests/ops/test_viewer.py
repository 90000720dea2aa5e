"""The viewer, in real Chromium."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from threading import Event
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from skillstream import Target
from skillstream.devices.web.browser import find_browser
from tests.apps.groups import Groups
from tests.cases.lessons import add_a_group, learn_to_add_a_group, learning
from tests.kafka.pad import Notes, note, teach
from tests.standin.server import Use
from tests.standin.solver import Solver

HOSTILE = "</script><img src=x onerror=alert(1)><svg onload=alert(2)>"


@pytest.fixture
def address(home):
    command = [sys.executable, "-m", "skillstream", "view", "--home", home, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield json.loads("".join(process.stdout.readline() for _ in range(3)))["address"]
        finally:
            process.terminate()


@pytest.fixture
def page(address):
    """It fails the test if the page raises, opens a dialog, breaks its policy or asks anyone else for anything."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=find_browser(False)) as browser:
        page, faults = browser.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        expect.set_options(timeout=30_000)
        page.goto(address)
        yield page
        assert faults == []


def test_runs_skills_and_reports_are_shown_and_hostile_text_stays_text(client, site, page):
    groups = site(Groups())
    learn_to_add_a_group(client, groups)
    groups.groups[HOSTILE + " row"] = HOSTILE
    assert client.run(f'Add a group called "{HOSTILE}"', on=groups.address).ok
    for _ in range(2):
        assert not client.run(HOSTILE, on=groups.address).ok

    rows = page.locator("tbody tr")
    expect(rows).to_have_count(5)
    page.get_by_label("outcome").select_option("failed")
    expect(rows.get_by_role("link")).to_have_text([HOSTILE] * 2)
    page.get_by_label("outcome").select_option("completed")
    page.get_by_role("searchbox").fill("ONERROR")
    expect(rows).to_have_count(1)
    rows.get_by_role("link", name="Add a group").click()

    expect(page.locator("h1")).to_contain_text(HOSTILE)
    expect(page.locator("[aria-current=true]")).to_contain_text('click "Save"')
    expect(page.locator('.screen [data-role="field"]').first).to_have_text(HOSTILE)
    mark, save = (page.locator(each).bounding_box() for each in (".chosen", '.screen [data-role="button"]'))
    assert mark["x"] < save["x"] < mark["x"] + 10 and mark["y"] < save["y"] < mark["y"] + 10
    page.get_by_role("button", name='click "New group"').click()
    expect(page.locator(".screen")).to_contain_text(HOSTILE + " row")
    page.get_by_role("button", name="TaskMatched").click()
    expect(page.locator("[aria-current=true]")).to_contain_text("Match (full)")
    page.get_by_role("button", name="Rerun").click()
    expect(page.locator(".run > pre")).to_contain_text("No divergence")
    assert page.locator("main img, main script, [onload]").count() == 0

    page.get_by_role("link", name="skill version 1").click()
    expect(page.locator(".state")).to_have_count(4)
    with learning(client, groups, 'Add a group called "Editors"', name="Editors") as lesson:
        add_a_group(lesson, "Editors", HOSTILE)
    page.get_by_role("link", name="version 2").click()
    expect(page.locator(".edge")).to_have_count(4)
    expect(page.locator('[data-sign="+"]', has_text=HOSTILE).first).to_be_visible()

    page.get_by_role("link", name="Reports").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("<img src=x onerror=")


def test_a_screenshot_is_shown_in_place_of_the_drawing(client, site, model, page, address):
    model.solvers.append(Solver('Add a group called "{name}"', lambda plan, v: add_a_group(plan, v["name"]), "{name}"))
    model.mishaps = {1: Use("look", {"part": 1, "screenshot": True})}
    result = client.run('Add a group called "Editors"', on=Target(site(Groups()).address))
    page.goto(f"{address}#run?id={result.run_id}")
    expect(page.locator('[data-type="ModelCalled"]')).to_have_count(result.llm_calls)
    page.get_by_role("button", name="Screenshot taken").click()
    expect(page.locator(".screen image")).to_be_visible()


def test_it_follows_a_run_as_it_goes(client, tmp_path, page):
    notes, approved = Notes(tmp_path), Event()
    teach(client, notes.target())
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(client.run, note("Milk"), on=notes.target(approve=lambda task: approved.wait()))
            page.get_by_role("link", name="Milk").click()
            expect(page.locator("[aria-current=true]")).to_contain_text("step-2 confirmed")
            expect(page.locator(".facts .badge")).to_have_text("running")
        finally:
            approved.set()
    expect(page.locator(".facts .badge")).to_have_text("completed")
    expect(page.locator(".screen")).to_contain_text("Saved the note Milk.")


def test_it_answers_only_its_own_page(address):
    own = urlsplit(address)

    def get(path, method="GET", **headers):
        connection = HTTPConnection(own.hostname, own.port)
        connection.request(method, path, headers=headers)
        with connection.getresponse() as reply:
            return reply.status, reply.getheader("Content-Security-Policy")

    assert own.hostname == "127.0.0.1"
    status, policy = get(own.path + "runs", Origin=f"http://{own.netloc}")
    assert status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
    for path in ("/", "/runs", "//runs", own.path[:-2] + "/runs", own.path[:-1]):
        assert get(path)[0] == 403
    for header in ({"Host": "site.example"}, {"Host": "localhost.example"}, {"Origin": "http://127.0.0.1:1"}):
        assert get(own.path + "runs", **header)[0] == 403
    for name in ("../server.py", "absent.js", "run?id=absent", "run", "skill?id=absent"):
        assert get(own.path + name)[0] == 404
    assert get(own.path + "runs", "POST")[0] == 501
