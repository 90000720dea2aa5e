"""Learns tasks on the admin of Django 3.2, and replays them on 4.2 and 5.2 with no model. The database judges."""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks.apps.django import GROUPS, TASKS
from benchmarks.apps.installing import python_with
from benchmarks.tally import Episode, Sample, learn, parser_for, replay, report
from skillstream import Client, Target
from tests.apps.django_admin import DjangoAdmin, serve_admin
from tests.apps.django_tasks import LOG_IN

APP = "django-admin"
LEARNED_ON = "django-3.2"
REPLAYED_ON = ("django-4.2", "django-5.2")


def measure(client: Client, sample: Sample) -> Iterator[Episode]:
    tasks = sample.tasks_of(TASKS)
    with serve_admin(python_with(LEARNED_ON), GROUPS) as old:
        # Logging in comes first whether or not it is in the sample, since the other tasks need its session.
        unlearned = {LOG_IN.name: learn(client, old, LOG_IN, APP)}
        unlearned |= {task.name: learn(client, old, task, APP) for task in tasks if task is not LOG_IN}
    for version in REPLAYED_ON:
        with serve_admin(python_with(version), GROUPS) as new:
            _sign_in(client, new)
            for task in tasks:
                for values in sample.values_of(task):
                    new.reset()
                    yield replay(client, new, task, values, app=APP, shown_as=version, unlearned=unlearned[task.name])


def _sign_in(client: Client, admin: DjangoAdmin) -> None:
    result = client.run(LOG_IN.instruction(LOG_IN.taught), on=Target(admin.address, app=APP), mode="replay")
    if not result.ok:
        raise RuntimeError(f"Could not sign in: {result.reason}")


def main() -> int:
    options = parser_for("drift", __doc__).parse_args()
    sample = Sample(options.seed, options.tasks, options.values, options.only)
    with tempfile.TemporaryDirectory() as home, Client(home=options.home or home) as client:
        return report(list(measure(client, sample)), as_json=options.json)


if __name__ == "__main__":
    sys.exit(main())
