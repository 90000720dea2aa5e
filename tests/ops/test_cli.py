"""The command line, run as a user runs it."""

import json
import os
import pty
import socket
import subprocess
import sys

import pytest

from tests.apps.groups import Groups
from tests.standin.solver import Solver

STEPS = '# how to add a group\nclick "New group"\ntype Name "Editors"\nclick Save role=button\n'
EDITORS, WRITERS = 'Add a group called "Editors"', 'Add a group called "Writers"'
COMMAND = [sys.executable, "-m", "skillstream"]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, given=""):
        done = subprocess.run([*COMMAND, *map(str, arguments)], input=given, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


@pytest.fixture
def groups(site):
    return site(Groups())


def test_teach_run_and_look(cli, groups, tmp_path):
    (tmp_path / "steps.txt").write_text(STEPS)
    (tmp_path / "skillstream.toml").write_text(f'[targets.acme]\naddress = "{groups.address}"')
    assert "Learned add-a-group-called" in cli("teach", EDITORS, "--on", "acme", "--steps", "steps.txt")
    assert cli("match", WRITERS, "--on", "acme", "--json")["values"] == {"name": "Writers"}
    explained = cli("match", f"{WRITERS} and then more", "--on", "acme", status=1)
    assert all(part in explained for part in ("partial: ", "app filter: 1 for", "doubt about", "shortlist, for"))
    assert "No skill" in cli("match", "Delete it", "--on", "acme", status=1)
    assert 'before the first commit: click "Save"' in cli("run", WRITERS, "--on", "acme", "--dry-run")
    assert 'type "Writers" into "Name"' in cli("run", WRITERS, "--on", "acme")
    refused = cli("run", WRITERS, "--on", "acme", "--json", status=1)
    assert (refused["ok"], refused["code"], refused["llm_calls"]) == (False, "app_refused", 0)
    groups.after_saving = "500"
    assert "unknown (app_error)" in cli("run", 'Add a group called "R"', "--on", "acme", "--key", "r", status=3)
    assert "stays done" in cli("runs", "resolve", "r", "--done")
    assert groups.writes == [("add", name) for name in ("Editors", "Writers", "R")]

    assert [(row["status"], row["successes"]) for row in cli("skills", "--json")] == [("active", 1)]
    assert "Add a group called {name}" in cli("skills")
    assert 'click button "Save" (commit)' in cli("skills", "show", "add-a-group-called")
    assert [row["outcome"] for row in cli("--json", "runs", "--limit", 3)] == ["unknown", "failed", "completed"]
    assert "already exists" in cli("runs", "show", refused["run_id"])
    assert {finding["status"] for finding in cli("doctor", "--json")} == {"ok", "note"}


def test_steps_are_asked_for_one_at_a_time_and_a_wrong_one_can_be_mended(groups, home):
    ours, theirs = pty.openpty()
    os.write(ours, b'clik x\nscreen\nclick "New group"\ntype Name Editors\nclick Save\ndone\n')
    command = [*COMMAND, "teach", EDITORS, "--on", groups.address, "--home", home]
    done = subprocess.run(command, stdin=theirs, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert (done.returncode, groups.writes) == (0, [("add", "Editors")]), done.stderr
    assert '"clik" is not a step' in done.stderr and 'link "New group"' in done.stderr


def test_steps_from_a_pipe_end_at_the_first_wrong_one(cli, groups):
    assert "not a step" in cli("teach", EDITORS, "--on", groups.address, given="clik x\n" + STEPS, status=2)
    assert groups.writes == []


def test_a_lesson_that_breaks_off_after_its_commit_is_unknown_and_not_wrong_usage(cli, groups):
    result = cli("teach", EDITORS, "--on", groups.address, "--json", given=STEPS + "clik x", status=3)
    assert (result["outcome"], result["effects"]) == ("unknown", ['click "Save"'])


def test_hooks_are_functions_or_commands_that_get_the_task_as_data(cli, groups, tmp_path):
    (tmp_path / "hooks.py").write_text(
        "import json, sys\n"
        "def reset(task): return 'Add a group called \"$(touch owned)\"'\n"
        "if __name__ == '__main__': open('seen', 'a').write(json.load(sys.stdin)['slots']['name'])"
    )
    entry = f'address = "{groups.address}"\nreset = "hooks:reset"\nverify = ["{sys.executable}", "hooks.py"]'
    (tmp_path / "skillstream.toml").write_text(f"[targets.acme]\n{entry}")
    assert cli("teach", EDITORS, "--on", "acme", "--json", given=STEPS)["outcome"] == "verified"
    assert (tmp_path / "seen").read_text() == "Editors$(touch owned)"
    assert not (tmp_path / "owned").exists()


def test_no_key(cli, groups):
    assert "Set ANTHROPIC_API_KEY" in cli("run", WRITERS, "--on", groups.address, status=1)


def test_no_browser(cli, groups, monkeypatch):
    cli("teach", EDITORS, "--on", groups.address, given=STEPS)
    monkeypatch.setenv("SKILLSTREAM_BROWSER", "/nowhere/chrome")
    for command in (
        ["run", WRITERS, "--on", groups.address],
        ["teach", "Go", "--on", groups.address],
        ["demo"],
        ["doctor"],
    ):
        assert cli(*command, status=1).count("/nowhere/chrome") == 1


def test_a_dead_site(cli, model):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{reserved.getsockname()[1]}/"
        result = cli("run", WRITERS, "--on", address, "--json", status=1)
    assert (result["code"], model.prompts) == ("device_unavailable", [])
    assert address in result["reason"]


@pytest.mark.parametrize(
    ("config", "arguments", "said"),
    [
        ("", ["run", "", "--on", "http://127.0.0.1/"], "The instruction is empty"),
        ("", ["run", "Go"], "Missing option '--on'"),
        ("", ["runs", "show", "nope"], 'no run "nope"'),
        ("", ["skills", "show", "nope"], 'no skill "nope"'),
        ('[targets.a]\nadress = "http://127.0.0.1/"', ["skills"], 'no setting "adress". Did you mean "address"?'),
        ("[model]\nmax_step = 3", ["skills"], 'no setting "max_step" under [model]. Did you mean "max_steps"?'),
        ('[target.a]\naddress = "http://127.0.0.1/"', ["skills"], 'Did you mean "targets"?'),
        ('[stages]\nmach = "x:Y"', ["skills"], 'no stage "mach"'),
        ("[model\n", ["skills"], "not valid TOML"),
        (
            '[targets.a]\naddress = "http://127.0.0.1/"\nverify = "no:pe"',
            ["run", "Go", "--on", "a"],
            "Cannot import no:pe",
        ),
    ],
)
def test_wrong_usage_is_one_message_and_status_2(cli, tmp_path, config, arguments, said):
    (tmp_path / "skillstream.toml").write_text(config)
    assert said in cli(*arguments, status=2)


@pytest.mark.no_rerun
def test_a_home_that_cannot_be_used_is_one_message(cli, tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "as the home folder" in cli("skills", "--home", "file", status=1)
    (tmp_path / "log.db").write_text("not a database, but long enough to be read as one" * 9)
    assert "not a database" in cli("skills", "--home", ".", status=1)


def test_the_demo_learns_from_a_lesson_where_there_is_no_key(cli):
    assert "Learn from a lesson" in cli("demo")


def test_the_demo_learns_with_claude_where_there_is_a_key(cli, model):
    def steps(plan, values):
        plan.click("Add person")
        plan.type("Name", values["name"])
        plan.select("Team", values["team"])
        plan.click("Save")

    model.solvers.append(Solver('Add "{name}" to the {team} team', steps))
    stops = cli("demo", "--json")
    assert stops[0]["title"] == "Learn with Claude"
    assert [stop["result"]["llm_calls"] for stop in stops] == [5, 0, 0, 0, 0, 0]


def test_a_warm_run_imports_no_library_that_it_does_not_use(cli, groups, monkeypatch):
    cli("teach", EDITORS, "--on", groups.address, given=STEPS)
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = {line.split("|")[-1].strip() for line in cli("run", WRITERS, "--on", groups.address).splitlines()}
    assert "msgspec" in imported and not imported & {"anthropic", "duckdb", "keyring", "pyarrow", "websockets"}


def test_a_skill_is_called_by_name(cli, groups, tmp_path):
    (tmp_path / "steps.txt").write_text(STEPS)
    cli("teach", EDITORS, "--on", groups.address, "--steps", "steps.txt")
    call = ("run", "--skill", "add-a-group-called", "--on", groups.address, "--value")
    cli(*call, "name=a=b and then c")
    assert "takes one value" in cli(*call, 'name:=["A", "B"]', status=2)
    assert "NAME=VALUE" in cli(*call, "Writers", status=2)
    assert groups.writes[1:] == [("add", "a=b and then c")]
