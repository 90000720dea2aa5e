"""Learns MiniWoB++ task types from at most three episodes each, and replays unseen seeds with no model.

The page's own reward judges each episode. The replays have no hook, so what they report is their own judgement.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty

from benchmarks.miniwob.pages import Pages, serve_pages
from benchmarks.miniwob.tasks import TASKS, Wording
from benchmarks.tally import Episode, parser_for, report, verdict_of
from skillstream import Client, Settings, StepError, Target

EPISODES = 20
_TEACHING_SEEDS = range(1, 200)
_REPLAY_SEEDS = range(1_000, 1_000_000)
_TIMEOUT = 1.5
"""Seconds. The pages are local, and their longest animation is a third of this."""
_SETTINGS = Settings(locale="en_US")
"""The instructions write dates with the month first."""


def measure(home: str, pages: Pages, task: str, seeds: list[int]) -> Iterator[Episode]:
    with Client(home=home, settings=_SETTINGS) as client:
        faults = [_learn(client, pages, task, wording) for wording in TASKS[task]]
        for seed in seeds:
            instruction = pages.instruction(task, seed)
            result = client.run(instruction, on=_target(pages, task), mode="replay")
            reward = _reward(pages, task, seed, patience=2 if result.ok else 0.2)
            verdict = verdict_of(result, done=reward == 1, untouched=reward is None)
            reason = " ".join([*(f"Not learned: {fault}" for fault in faults if fault), result.reason])
            yield Episode("miniwob", task, f"{instruction} (seed {seed})", verdict, reason, result.seconds)


def _target(pages: Pages, task: str, **hooks) -> Target:
    return Target(pages.address_of(task), app=task, timeout=_TIMEOUT, **hooks)


def _learn(client: Client, pages: Pages, task: str, wording: Wording) -> str:
    """Teach one episode, whose trial is the same one afresh. Gives why no skill was stored, or ""."""
    for seed in _TEACHING_SEEDS:
        if (values := wording.values_in(instruction := pages.instruction(task, seed))) is not None:
            break
    else:
        return f"No episode is worded {wording.template}"
    target = _target(pages, task, verify=lambda _: _reward(pages, task, seed, patience=1) == 1, reset=lambda _: None)
    try:
        with client.teach(instruction, on=target, slots=values) as lesson:
            wording.steps(lesson, **values)
    except StepError as error:
        return str(error)
    return "" if lesson.skill else lesson.reason


def _reward(pages: Pages, task: str, seed: int, patience: float) -> float | None:
    """None if the episode has not ended."""
    with suppress(Empty):
        while True:
            ended, reward = pages.rewards.get(timeout=patience)
            if ended == f"/miniwob/{task}.html-{seed}":
                return reward
    return None


def main() -> int:
    options = parser_for("miniwob", __doc__).parse_args()
    chance = random.Random(options.seed)
    names = options.only or sorted(chance.sample(sorted(TASKS), options.tasks or len(TASKS)))
    with tempfile.TemporaryDirectory() as home, serve_pages() as pages:
        seeds = chance.sample(_REPLAY_SEEDS, options.values or EPISODES)
        episodes = [episode for name in names for episode in measure(options.home or home, pages, name, seeds)]
    return report(episodes, as_json=options.json)


if __name__ == "__main__":
    sys.exit(main())
