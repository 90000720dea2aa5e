from skillstream.errors import CompileError
from skillstream.events.protocols import Emit
from skillstream.events.types import SkillCompiled, SkillRejected, TraceRecorded
from skillstream.runs.context import Context
from skillstream.schemas.skill import Skill
from skillstream.skills.compiler.compiling import compile_trace


class Compile:
    """Turns a run's trace into a candidate skill, or says why it cannot be replayed safely."""

    consumes = (TraceRecorded,)

    def __init__(self, context: Context) -> None:
        self._context = context

    async def handle(self, event: TraceRecorded, emit: Emit) -> None:
        try:
            views = await self._context.views(event.trace)
            skill = compile_trace(event.trace, views, self._context.settings.locator, self._stored)
        except CompileError as error:
            await emit(SkillRejected(str(error)))
        else:
            await emit(SkillCompiled(event.task, event.trace, skill))

    def _stored(self, skill: str) -> Skill | None:
        entry = self._context.library.entry(skill)
        return entry.versions[-1].skill if entry and entry.versions and not entry.retired else None
