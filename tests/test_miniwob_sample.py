"""A seeded sample of the MiniWoB++ benchmark."""

import json
import subprocess
import sys

TASKS = ["choose-date", "click-checkboxes", "click-menu", "copy-paste", "email-inbox-forward", "use-autocomplete"]


def test_unseen_episodes_are_solved_or_stopped_and_never_misreported():
    only = [part for task in TASKS for part in ("--only", task)]
    command = [sys.executable, "-m", "benchmarks.miniwob", "--json", "--values", "2", *only]
    episodes = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    assert {episode["verdict"] for episode in episodes} <= {"solved", "stopped"}, episodes
    assert {episode["task"] for episode in episodes if episode["verdict"] == "solved"} == set(TASKS), episodes
