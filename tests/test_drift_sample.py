"""A seeded sample of the drift benchmark: learned on Django 3.2, replayed on 4.2 and 5.2."""

from benchmarks import drift
from benchmarks.tally import Sample


def test_skills_from_an_old_django_replay_on_newer_ones(client):
    tasks = ("add-group", "bulk-delete", "delete-user", "search")
    episodes = list(drift.measure(client, Sample(seed=1, values=1, only=tasks)))
    verdicts = {(episode.app, episode.task): episode.verdict for episode in episodes}
    assert verdicts == {(app, task): "solved" for app in drift.REPLAYED_ON for task in tasks}, episodes
