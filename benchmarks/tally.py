"""Replays tasks with no hook and no model, and sets each run's own verdict against the app's data."""

import argparse
import json
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any, Literal, get_args
from unittest.mock import ANY

from skillstream import Client, Result, Target
from skillstream.errors import StepError
from tests.apps.task import AppTask, Site, Values

Verdict = Literal["solved", "stopped", "unsure", "wrong", "false done", "false failed", "declined"]
"""
solved        done, and reported so
stopped       nothing changed, and not reported as done
unsure        done, and reported as unknown
wrong         the data changed in some other way than was asked, and the run did not claim success
false done    reported as done, but not done
false failed  done, but reported as failed
declined      a request that cannot be done changed nothing, and was not reported as done
"""
FAULTS: tuple[Verdict, ...] = ("wrong", "false done", "false failed")
GOAL = 0.9
"""The share to solve, of the requests that can be done."""


@dataclass(frozen=True)
class Episode:
    app: str
    task: str
    instruction: str
    verdict: Verdict
    reason: str
    seconds: float = 0.0


@dataclass(frozen=True)
class Sample:
    """Which tasks and values to run. None takes all."""

    seed: int = 0
    tasks: int | None = None
    values: int | None = None
    only: Sequence[str] = ()

    def tasks_of(self, tasks: Sequence[AppTask[Any]]) -> list[AppTask[Any]]:
        named = [task for task in tasks if not self.only or task.name in self.only]
        return self._draw(named, self.tasks, tasks[0].name)

    def values_of(self, task: AppTask[Any]) -> list[Values]:
        return self._draw(task.others, self.values, task.name) + list(() if self.values else task.impossible)

    def _draw(self, among: Sequence[Any], count: int | None, salt: str) -> list[Any]:
        return random.Random(f"{self.seed} {salt}").sample(among, min(count or len(among), len(among)))


def verdict_of(result: Result, *, done: bool, untouched: bool) -> Verdict:
    if result.ok:
        return "solved" if done else "false done"
    if untouched:
        return "stopped"
    if done:
        return "unsure" if result.outcome == "unknown" else "false failed"
    return "wrong"


def learn(client: Client, site: Site, task: AppTask[Any], app: str) -> str:
    """Teach the task behind the gate. Gives why it was not learned, or "" if it was."""
    site.reset()
    site.baseline = site.data()
    try:
        lesson = task.teach(client, task.target(site, app=app))
    except StepError as error:
        return str(error)
    return "" if lesson.skill else lesson.reason


def replay(
    client: Client, site: Site, task: AppTask[Any], values: Values, *, app: str, shown_as: str, unlearned: str
) -> Episode:
    """A task that was not learned still counts: its run stops."""
    site.baseline, instruction = site.data(), task.instruction(values)
    result = client.run(instruction, on=Target(site.address, app=app), mode="replay")
    possible = values not in task.impossible
    done = possible and task.is_done(site, values, result.answer if result.ok else ANY)  # only a success has an answer
    verdict = verdict_of(result, done=done, untouched=site.data() == site.baseline)
    if verdict == "stopped" and not possible:
        verdict = "declined"
    reason = f"Not learned: {unlearned}" if unlearned else result.reason
    return Episode(shown_as, task.name, instruction, verdict, reason, result.seconds)


def parser_for(name: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}", description=description)
    parser.add_argument("--seed", type=int, default=0, help="decides the sample and its order")
    parser.add_argument("--tasks", type=int, help="how many tasks of each app (default: all)")
    parser.add_argument("--values", type=int, help="how many replays of each task (default: all, and the impossible)")
    parser.add_argument("--only", action="append", default=[], metavar="TASK", help="this task; may be repeated")
    parser.add_argument("--home", help="keep the runs in this new folder, for `skillstream runs show`")
    parser.add_argument("--json", action="store_true", help="print every run as JSON")
    return parser


def report(episodes: Sequence[Episode], *, as_json: bool) -> int:
    """Print the figures. Gives the exit code: 0 if the goal is met with no fault."""
    print(json.dumps([asdict(episode) for episode in episodes]) if as_json else _table(episodes))
    counts = Counter(episode.verdict for episode in episodes)
    possible = len(episodes) - counts["declined"]
    return int(not possible or counts["solved"] < GOAL * possible or any(counts[fault] for fault in FAULTS))


def _table(episodes: Sequence[Episode]) -> str:
    rows: dict[str, list[Episode]] = {}
    for episode in episodes:
        rows.setdefault(f"{episode.app} {episode.task}", []).append(episode)
    lines = [f"{'':<32}{'runs':>5}" + "".join(f"  {verdict}" for verdict in get_args(Verdict)) + "  median s"]
    for name, row in [*sorted(rows.items()), ("all", list(episodes))]:
        counts = Counter(episode.verdict for episode in row)
        cells = "".join(f"{counts[verdict]:>{len(verdict) + 2}}" for verdict in get_args(Verdict))
        lines.append(f"{name:<32}{len(row):>5}{cells}{median([each.seconds for each in row] or [0]):>10.2f}")
    unsolved = (each for each in episodes if each.verdict != "solved")
    return "\n".join([*lines, *(f"\n{e.verdict}: {e.app}: {e.instruction}\n  {e.reason}" for e in unsolved)])
