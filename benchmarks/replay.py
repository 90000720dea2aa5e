"""Times a warm `client.run` beside a hand-written Playwright script, on stock Django admin.

Both use the same browser binary and the same server, and take turns in a shuffled order. Each is timed from loading the
start page to the confirmed result. For skillstream that includes matching the request, every check and the log. The
database judges every round, outside the timed part.
"""

import argparse
import json
import os
import random
import statistics
import string
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

from playwright.sync_api import sync_playwright

from benchmarks import playwright_scripts as scripts
from skillstream import Client
from skillstream.devices.web.browser import find_browser
from tests.apps.django_admin import DjangoAdmin, serve_admin
from tests.apps.django_tasks import ADD_GROUP, ADD_USER, LOG_IN, AdminTask, Values, sign_in

WARM_UP_ROUNDS = 2
"""Not counted: they fill the browsers' caches."""

TASKS = (
    (ADD_GROUP, scripts.add_group, scripts.load_group_pages),
    (ADD_USER, scripts.add_user, scripts.load_user_pages),
)


@dataclass(frozen=True)
class Timing:
    task: str
    contender: str
    milliseconds: list[float]
    median: float
    ratio: float
    """To the Playwright script's median."""


def measure(browser_path: str, rounds: int, seed: int) -> list[Timing]:
    """`SKILLSTREAM_BROWSER` must be `browser_path` too."""
    chance = random.Random(seed)
    timings = []
    with (
        serve_admin() as admin,
        tempfile.TemporaryDirectory() as home,
        Client(home=home) as client,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=browser_path) as browser,
    ):
        page = browser.new_page()
        scripts.log_in(page, admin.address, LOG_IN.taught)
        admin.reset()
        sign_in(client, admin)
        for task, script, page_loads in TASKS:
            admin.reset()
            lesson = task.teach(client, task.target(admin))
            if lesson.skill is None:
                raise RuntimeError(f"{task.name} was not learned: {lesson.reason}")
            contenders = {
                "playwright": partial(script, page, admin.address),
                "skillstream": partial(_replay, client, admin.address, task),
                "page loads alone": partial(page_loads, page, admin.address),
            }
            timings += _race(admin, task, contenders, rounds, chance)
    return timings


def _replay(client: Client, address: str, task: AdminTask, values: Values) -> None:
    result = client.run(task.instruction(values), on=address)
    if (result.ok, result.route, result.llm_calls) != (True, "replay", 0):
        raise RuntimeError(f"{task.name} did not replay: {result.reason}")


def _race(
    admin: DjangoAdmin,
    task: AdminTask,
    contenders: dict[str, Callable[[Values], None]],
    rounds: int,
    chance: random.Random,
) -> list[Timing]:
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(WARM_UP_ROUNDS + rounds):
        values = _new_values(task, chance)
        for name in chance.sample(list(contenders), len(contenders)):
            admin.reset()
            began = time.perf_counter()
            contenders[name](values)
            samples[name].append((time.perf_counter() - began) * 1000)
            if not task.is_done(admin, values, None):
                raise RuntimeError(f"{name} did not do {task.name} with {values}.")
    counted = {name: times[WARM_UP_ROUNDS:] for name, times in samples.items()}
    medians = {name: statistics.median(times) for name, times in counted.items()}
    return [
        Timing(task.name, name, counted[name], median, median / medians["playwright"])
        for name, median in medians.items()
    ]


def _new_values(task: AdminTask, chance: random.Random) -> Values:
    """No request is made twice, so nothing can be answered from a cache of requests."""
    return {slot: "".join(chance.choices(string.ascii_lowercase, k=4)) + value for slot, value in task.taught.items()}


def _table(timings: list[Timing]) -> str:
    lines = [f"{'task':<11}{'contender':<18}{'median ms':>10}{'min':>7}{'max':>7}{'ratio':>7}"]
    lines += [
        f"{row.task:<11}{row.contender:<18}{row.median:>10.0f}"
        f"{min(row.milliseconds):>7.0f}{max(row.milliseconds):>7.0f}{row.ratio:>7.2f}"
        for row in timings
    ]
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="timed rounds of each task (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="decides the values and the order of turns")
    parser.add_argument("--browser", help="a browser's path (default: the one that skillstream finds)")
    parser.add_argument("--json", action="store_true", help="print every sample as JSON")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    browser = os.environ["SKILLSTREAM_BROWSER"] = options.browser or str(find_browser(headed=False))
    timings = measure(browser, options.rounds, options.seed)
    if options.json:
        print(json.dumps({"browser": browser, "seed": options.seed, "timings": [asdict(row) for row in timings]}))
    else:
        print(f"{browser}, {options.rounds} rounds, seed {options.seed}, {os.cpu_count()} cores\n\n{_table(timings)}")


if __name__ == "__main__":
    main()
