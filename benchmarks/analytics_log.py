"""A long, seeded log. Its skill is really taught, and its requests are copies of one real replay, changed."""

import random
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from skillstream import Client, Target
from skillstream.events import types as events
from skillstream.events.codec import encode
from skillstream.events.database import Database
from skillstream.events.sqlite import INSERT
from skillstream.events.types import Event
from skillstream.schemas.outcome import Deviation
from skillstream.schemas.skill import Skill
from skillstream.skills.text.secrets import map_text
from tests.kafka.pad import Notes, note, teach

SKILLS = 40
_NOUNS = ("note", "memo", "ticket", "contact", "invoice", "order", "report", "event")
_VERBS = ("Add", "File", "Draft", "Send", "Post")
_DAYS = 90
_AT_ONCE = 3
"""Runs whose events are interleaved."""
_BATCH = 50_000


def pad(folder: Path) -> Target:
    return Notes(folder).target(app="pad", name="pad", reset=lambda task: None)


def fill(home: Path, size: int, seed: int = 0) -> None:
    """Add about `size` events to a new home. Its last run is whole."""
    home.parent.mkdir(parents=True, exist_ok=True)
    with Client(home, broker="") as client:
        target = pad(home.parent)
        teach(client, target)
        model, skill = client.events(client.run(note("Sample"), on=target).run_id), client.skills()[0]
    stream = _History(model, skill, size, seed).events()
    with closing(Database(home / "log.db")) as database:
        database.query("PRAGMA cache_size = -1000000")
        while batch := list(islice(stream, _BATCH)):
            with database.writing() as connection:
                connection.executemany(INSERT, [(e.id, type(e).__name__, e.run, encode(e)) for e in batch])
    with Client(home, broker="") as client:
        client.skills()  # leaves the snapshots that a log which grew by runs would have


class _History:
    def __init__(self, model: list[Event], skill: Skill, size: int, seed: int) -> None:
        self._random, self._size, self._now = random.Random(seed), size, model[0].time - _DAYS * 86_400
        self._known: set[int] = set()
        self._kinds = []
        for number in range(SKILLS):
            verb, noun = _VERBS[number % len(_VERBS)], _NOUNS[number % len(_NOUNS)]
            swaps = {skill.id: f"{number:012x}", "write-a-": f"{verb.lower()}-a-", "Write": verb, "note": noun}

            def reword(text: str, swaps: dict[str, str] = swaps) -> str:
                for old, new in swaps.items():
                    text = text.replace(old, new)
                return text

            self._kinds.append(map_text((model, skill), reword))

    def events(self) -> Iterator[Event]:
        count, under_way = 0, []
        while under_way or count < self._size:
            if count < self._size and len(under_way) < _AT_ONCE:
                run = f"{self._random.getrandbits(64):016x}"
                story = self._story(run)
                count += len(story)
                under_way.append((run, f"{self._random.getrandbits(96):024x}", story[::-1]))
                continue
            run, cause, story = under_way[at := self._random.randrange(len(under_way))]
            self._now += _DAYS * 86_400 / self._size if type(story[-1]) is not events.StepConfirmed else 0.01
            yield replace(story.pop(), id=f"{self._random.getrandbits(96):024x}", time=self._now, run=run, cause=cause)
            if not story:
                del under_way[at]

    def _story(self, run: str) -> list[Event]:
        number, luck = int(SKILLS * self._random.random() ** 3), self._random.random()
        (submitted, matched, *steps, finished), skill = self._kinds[number]
        text = f"{self._random.getrandbits(40):x}"
        task = replace(submitted.task, instruction=submitted.task.instruction.replace("Sample", text))
        result = replace(finished.result, run_id=run, seconds=0.3 + self._random.random() / 2)
        steps = [self._step(each, text) for each in steps]
        matched, after = replace(matched, task=task, values={"text": text}), []
        unmatched = replace(matched, verdict="none", skill="", version=0, values={})
        if luck < 0.03:
            task = replace(task, instruction=f"Export the {_NOUNS[number % len(_NOUNS)]}s of week {int(luck * 1700)}")
            matched, steps = replace(unmatched, task=task), steps[:1]
            result = replace(result, outcome="failed", code="no_skill", route="none", skill="", version=0, effects=())
        elif number not in self._known:
            self._known.add(number)
            call = events.ModelCalled("explore", "scripted", 4_000, 150, 0, 0, 0.014, 3.0, "tool_use")
            steps = [each for each in steps if type(each) is not events.StepConfirmed] + [call] * 4
            steps = [replace(e, by="model", state="") if type(e) is events.ActionStarted else e for e in steps]
            result = replace(result, route="explored", skill="", version=0, llm_calls=4, cost=0.056, seconds=13.0)
            matched, finished = unmatched, replace(finished, learning=True)
            after = [events.SkillAccepted(replace(skill, version=0), False, f"Learned {skill.name}.")]
        elif luck < 0.05:
            drift = Deviation("major", "step-3", 'No button is called "Save".')
            steps = [*steps[:-4], events.DeviationFound(drift)]
            result = replace(result, outcome="failed", code="drift", reason=drift.detail, deviations=(drift,))
        elif luck < 0.10:
            drift = Deviation("minor", "step-1", "The link has moved.")
            steps.insert(3, events.DeviationFound(drift))
            result = replace(result, deviations=(drift,))
        return [replace(submitted, task=task), matched, *steps, replace(finished, result=result), *after]

    def _step(self, event: Event, text: str) -> Event:
        if type(event) is events.ActionStarted and event.action.text:
            description = event.description.replace("Sample", text)
            return replace(event, action=replace(event.action, text=text), description=description)
        return event
