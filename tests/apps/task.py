"""A task on a real app: how it is asked for, taught and judged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from skillstream import Client, Target

Values = Mapping[str, str]


class Site(Protocol):
    address: str
    baseline: Any
    """The data that a run is judged against: as it was before that run."""

    def data(self) -> Any:
        """All that a task could change, from the app's own store and never from a page."""

    def reset(self) -> None:
        """Put the data back as it began. Whoever is signed in still is."""


ASite = TypeVar("ASite", bound=Site)


@dataclass(frozen=True)
class AppTask(Generic[ASite]):
    name: str
    template: str
    taught: Values
    """The values that it is learned with."""
    others: tuple[Values, ...]
    """Values to replay it with."""
    steps: Callable[[Any, Values], None]
    """Takes a lesson through the task."""
    is_done: Callable[[ASite, Values, object], bool]
    """Given a run's values and answer: since the last reset, was this done, once, and nothing else?"""
    impossible: tuple[Values, ...] = ()
    """Values that name no record, or that the app refuses once the task was done with the values above."""

    def instruction(self, values: Values) -> str:
        return self.template.format_map(values)

    def target(self, site: ASite, **options: Any) -> Target:
        """The site with both hooks. `verify` expects the slots to be named as in the template."""
        return Target(
            site.address,
            verify=lambda task: self.is_done(site, task.slots, task.answer),
            reset=lambda _: site.reset(),
            **options,
        )

    def teach(self, client: Client, on: Target | str) -> Any:
        """Give the lesson and return it, gated."""
        with client.teach(self.instruction(self.taught), on=on, slots=dict(self.taught)) as lesson:
            self.steps(lesson, self.taught)
        return lesson
