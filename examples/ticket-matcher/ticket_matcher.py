"""A match stage for a help desk whose requests start with a ticket number: `[OPS-12] Add a group called "Editors"`."""

import re

from msgspec.structs import replace

from skillstream import Context
from skillstream.events.protocols import Emit
from skillstream.events.types import TaskSubmitted
from skillstream.stages.match import Match

_TICKET = re.compile(r"\s*\[([A-Z]+-\d+)\]\s*")


class TicketMatch:
    """Turns the number into a tag, and leaves the rest of the request to the stock matcher."""

    consumes = (TaskSubmitted,)

    def __init__(self, context: Context) -> None:
        self._stock = Match(context)

    async def handle(self, event: TaskSubmitted, emit: Emit) -> None:
        task = event.task
        if ticket := _TICKET.match(task.instruction):
            task = replace(task, instruction=task.instruction[ticket.end() :], tags=(*task.tags, ticket[1]))
        await self._stock.handle(replace(event, task=task), emit)
