"""Learns five tasks each on Trac, Wagtail and JupyterLab, and replays them with other values and no model.

The replays have no verify hook, so what each reports is its own judgement, which the app's data then judges. Nothing is
reset between the replays of a task, so each meets data that its lesson never saw.
"""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks.apps import jupyterlab, trac, wagtail
from benchmarks.tally import Episode, Sample, learn, parser_for, replay, report
from skillstream import Client

APPS = {"trac": trac, "wagtail": wagtail, "jupyterlab": jupyterlab}


def measure(client: Client, app: str, sample: Sample) -> Iterator[Episode]:
    if tasks := sample.tasks_of(APPS[app].TASKS):
        with APPS[app].serve(client) as site:
            for task in tasks:
                unlearned = learn(client, site, task, app)
                for values in sample.values_of(task):
                    yield replay(client, site, task, values, app=app, shown_as=app, unlearned=unlearned)


def main() -> int:
    parser = parser_for("breadth", __doc__)
    parser.add_argument("--app", action="append", choices=list(APPS), help="this app; may be repeated")
    options = parser.parse_args()
    sample = Sample(options.seed, options.tasks, options.values, options.only)
    with tempfile.TemporaryDirectory() as home, Client(home=options.home or home) as client:
        episodes = [episode for app in options.app or APPS for episode in measure(client, app, sample)]
    return report(episodes, as_json=options.json)


if __name__ == "__main__":
    sys.exit(main())
