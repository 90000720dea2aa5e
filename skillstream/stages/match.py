from msgspec.structs import asdict

from skillstream.events.protocols import Emit
from skillstream.events.types import TaskMatched, TaskSubmitted
from skillstream.runs.context import Context
from skillstream.skills.matching import match
from skillstream.skills.values import Moment


class Match:
    """Decides which skill, if any, a request asks for, and with which values."""

    consumes = (TaskSubmitted,)

    def __init__(self, context: Context) -> None:
        self._library = context.library

    async def handle(self, event: TaskSubmitted, emit: Emit) -> None:
        task = event.task
        if task.kind == "request":
            found = match(
                task.instruction, task.app, (version.skill for version in self._library.current()), Moment.of(task)
            )
            await emit(TaskMatched(task, **asdict(found), library_position=self._library.position))
