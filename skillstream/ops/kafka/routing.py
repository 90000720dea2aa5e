"""Which events go to which topic."""

from collections.abc import Iterable

from aiokafka import TopicPartition

from skillstream.events import types as events
from skillstream.events.kafka.cluster import Cluster
from skillstream.events.types import Event
from skillstream.storage.library import Library

ORDERED = (
    *Library.types,
    events.KeyResolved,
    events.WorkerStarted,
    events.LogCreated,
    # It needs no order. Here it travels with its run's outcome, and spares compile reading every step of every run.
    events.TraceRecorded,
)
"""All processes must fold these in the same order to agree on versions, keys and targets."""


def is_ordered(event: Event) -> bool:
    """Whether it goes to the library topic."""
    return isinstance(event, ORDERED) or (isinstance(event, events.TaskSubmitted) and event.task.key is not None)


def sources(cluster: Cluster, consumes: Iterable[type[Event]]) -> list[TopicPartition]:
    """Where a stage's events can be."""
    return [cluster.library, *([] if all(kind in ORDERED for kind in consumes) else cluster.events)]
