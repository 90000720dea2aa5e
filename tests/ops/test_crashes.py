"""Processes that die, share a home, or run out of disk."""

import json
import resource
import signal
import subprocess
import sys

import pytest

from skillstream import Client
from skillstream.events.types import RunFinished
from tests.apps.groups import Groups
from tests.cases.lessons import learn_to_add_a_group

# Prints each event once it is stored, and kills itself after the one with the given number.
DYING = """
import os, signal, sys
from skillstream import Client, Target
home, address, name, last, teaching = sys.argv[1:]
seen = []
def note(event):
    print(event.id, type(event).__name__, flush=True)
    seen.append(event)
    if last in (str(len(seen)), type(event).__name__):
        os.kill(os.getpid(), signal.SIGKILL)
with Client(home, on_event=note) as client:
    if teaching:
        with client.teach(f'Add a group called "{name}"', on=Target(address, reset=lambda task: None)) as lesson:
            lesson.click("New group"); lesson.type("Name", name); lesson.click("Save")
    else:
        client.run(f'Add a group called "{name}"', on=address, key=name)
"""
SHARING = """
import sys
from skillstream import Client
home, address, *names = sys.argv[1:]
with Client(home) as client:
    for name in names:
        print(client.run(f'Add a group called "{name}"', on=address, key=name).code)
"""


class Quiet(Groups):
    """Shows no notice, since the app has one for all browsers and several are at work here."""

    def saved(self, write, notice="", then="/"):
        return super().saved(write, "", then)


@pytest.fixture
def groups(home, site):
    app = site(Quiet())
    with Client(home) as client:
        learn_to_add_a_group(client, app)
    return app


def die(home, app, name, last, teaching=""):
    command = [sys.executable, "-c", DYING, home, app.address, name, str(last), teaching]
    child = subprocess.run(command, capture_output=True, text=True)
    assert child.returncode in (0, -signal.SIGKILL), child.stderr
    return [line.split() for line in child.stdout.splitlines()]


def test_a_kill_after_any_event_loses_nothing_and_repeats_nothing(home, groups):
    outcomes = []
    for last in range(1, 100):
        name = f"Group {last}"
        acknowledged = die(home, groups, name, last)
        with Client(home) as client:
            (run,) = client.runs(1)
            events = client.events(run.id)
            assert [event.id for event in events][: len(acknowledged)] == [id for id, _ in acknowledged]
            assert sum(isinstance(event, RunFinished) for event in events) == 1
            assert run.result.ok or run.result.code == "interrupted"
            assert run.result.outcome != "failed" or name not in groups.groups
            before = groups.submissions
            client.run(f'Add a group called "{name}"', on=groups.address, key=name)
            assert groups.submissions - before <= (run.result.outcome == "failed") or name in groups.groups
        assert groups.writes.count(("add", name)) <= 1 and groups.submissions == len(groups.writes)
        outcomes.append(run.result.outcome)
        if run.result.ok:
            break
    assert list(dict.fromkeys(outcomes)) == ["failed", "unknown", "completed"]


@pytest.mark.parametrize(("last", "outcome"), [("SkillCompiled", "completed"), ("TargetReset", "unknown")])
def test_a_kill_at_the_gate_stores_nothing_and_says_if_the_work_may_be_undone(home, site, last, outcome):
    groups = site(Groups())
    die(home, groups, "Editors", last, teaching="yes")
    with Client(home) as client:
        assert client.skills() == []
        assert all(run.result for run in client.runs())
        assert client.runs()[-1].result.outcome == outcome
    assert groups.writes == [("add", "Editors")]


def test_processes_share_a_home_and_its_keys(home, groups):
    names = [f"Group {number}" for number in range(6)]
    command = [sys.executable, "-c", SHARING, home, groups.address]
    children = [subprocess.Popen([*command, *names[::step]], stdout=subprocess.PIPE, text=True) for step in (1, -1, 1)]
    codes = [code for child in children for code in child.communicate()[0].split()]
    assert sorted(codes) == ["done"] * 6 + ["key_used"] * 12
    assert (sorted(groups.writes), groups.submissions) == ([("add", name) for name in names], 6)


def test_many_processes_can_open_a_new_home_at_once(home):
    command = [sys.executable, "-m", "skillstream", "skills", "--json", "--home", home]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(6)]
    assert [json.loads(child.communicate()[0]) for child in children] == [[]] * 6


@pytest.mark.parametrize("kind", ["TaskSubmitted", "ScreenObserved", "ActionSent", "StepConfirmed", "RunFinished"])
def test_a_disk_that_fills_in_a_run_gives_one_message_and_loses_nothing(home, groups, kind):
    """A limit on file size fails SQLite's writes as a full disk does, and needs no privilege."""
    unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
    program = f"""
import resource, sys
from skillstream import Client
def fill(event):
    if type(event).__name__ == {kind!r}:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1, {unlimited[1]}))
with Client(sys.argv[1], on_event=fill) as client:
    result = client.run('Add a group called "Writers"', on=sys.argv[2], key="k")
print(result.outcome, result.code, result.reason)
"""
    child = subprocess.run([sys.executable, "-c", program, home, groups.address], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    if kind == "RunFinished":
        assert child.stdout.startswith("completed done")
    else:
        assert child.stdout.startswith("failed storage_error") and "free space" in child.stdout
    with Client(home) as client:
        assert client.run('Add a group called "Writers"', on=groups.address, key="k").ok
        assert all(run.result for run in client.runs())
    assert (groups.writes, groups.submissions) == ([("add", "Writers")], 1)
