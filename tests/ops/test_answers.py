"""Answers as files, and approval from the command line."""

import csv
import json
import os
import pty
import subprocess
import sys

import pytest

from skillstream.ops.answers import write_answer
from tests.apps.groups import Groups
from tests.apps.ledger import Ledger
from tests.cases.lessons import learn_to_add_a_group, learning

COMMAND = [sys.executable, "-m", "skillstream", "run"]


def test_a_table_is_written_whole_or_the_old_file_stays(client, home, site, tmp_path):
    ledger = site(Ledger())
    with learning(client, ledger, "List all payments") as lesson:
        lesson.read_table()

    def run(name):
        command = [*COMMAND, "List all payments", "--on", ledger.address, "--home", home, "--output", tmp_path / name]
        return subprocess.run(command, capture_output=True).returncode

    assert (run("a.json"), run("a.csv"), run("a.xlsx")) == (0, 0, 2)
    ledger.broken_page = 2
    assert run("a.json") == 1
    assert json.loads((tmp_path / "a.json").read_text()) == ledger.rows
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file)) == [row | {"Amount": "'" + row["Amount"]} for row in ledger.rows]


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ("-12.50", "answer\n-12.50\n"),
        ("-2+cmd()", "answer\n'-2+cmd()\n"),
        ({"@who": "张伟", "rows": [{"a": '1,"2"'}, {"b": " =1"}]}, ''''@who,a,b\n张伟,"1,""2""",\n张伟,,' =1\n'''),
        ([], ""),
    ],
)
def test_csv_keeps_text_as_text(tmp_path, answer, text):
    write_answer(answer, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text(encoding="utf-8-sig") == text


@pytest.mark.parametrize(
    ("hook", "typed", "status"),
    [
        ("skillstream:ask", b"y\n", 0),
        ("skillstream:ask", b"\n", 1),
        ("grep -q Save", b"", 0),
        ("grep -q Delete", b"", 1),
    ],
)
def test_approval_is_asked_in_the_terminal_or_of_a_command(client, home, site, tmp_path, hook, typed, status):
    groups = site(Groups())
    learn_to_add_a_group(client, groups)
    (tmp_path / "skillstream.toml").write_text(f'[targets.acme]\naddress = "{groups.address}"\napprove = "{hook}"')
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    command = [*COMMAND, 'Add a group called "Writers"', "--on", "acme", "--home", home]
    done = subprocess.run(command, stdin=theirs, cwd=tmp_path, capture_output=True, text=True)
    os.close(ours), os.close(theirs)
    assert (done.returncode, groups.submissions) == (status, 1 - status), done.stdout + done.stderr
