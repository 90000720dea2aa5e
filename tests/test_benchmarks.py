"""The benchmarks still run and still do the work. Their times are not judged here."""

import json
import subprocess
import sys


def test_every_contender_in_the_replay_benchmark_does_both_tasks(pytestconfig):
    command = [sys.executable, "-m", "benchmarks.replay", "--rounds", "1", "--json"]
    # It exits with an error unless the database shows each round done.
    output = subprocess.run(command, cwd=pytestconfig.rootpath, stdout=subprocess.PIPE, check=True).stdout
    assert {(row["task"], row["contender"]): len(row["milliseconds"]) for row in json.loads(output)["timings"]} == {
        (task, contender): 1
        for task in ("add-group", "add-user")
        for contender in ("playwright", "skillstream", "page loads alone")
    }
