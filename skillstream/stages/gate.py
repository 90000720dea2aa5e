import time
from contextlib import suppress

from msgspec.structs import replace

from skillstream.errors import HookError, HookHung
from skillstream.events import types as events
from skillstream.events.protocols import Emit
from skillstream.runs.context import Context
from skillstream.runs.evaluator import Evaluator
from skillstream.runs.hooks import call_hook
from skillstream.runs.session import Session
from skillstream.schemas.skill import Skill
from skillstream.skills.compiler.compiling import own_values
from skillstream.skills.compiler.rehearsing import rehearse
from skillstream.skills.requests.matching import match
from skillstream.skills.text.secrets import called_secret
from skillstream.skills.text.template import fill, fold, slots_in
from skillstream.skills.text.values import Moment
from skillstream.storage.history import trial_of
from skillstream.storage.library import worked


class Gate:
    """Stores a candidate only once it has been seen to work.

    Every candidate is first replayed on its recorded screens. With a reset hook it then has a real trial. Without
    one it is held on probation, and the next request is its trial.
    """

    consumes = (events.SkillCompiled, events.RunFinished)
    uses_device = True

    def __init__(self, context: Context) -> None:
        self._context, self._library, self._desk = context, context.library, context.desk

    async def handle(self, event: events.SkillCompiled | events.RunFinished, emit: Emit) -> None:
        if isinstance(event, events.SkillCompiled):
            await self._admit(event, emit)
        elif event.kind == "trial":
            await self._judge_trial(event, emit)
        elif (version := self._library.version(event.result.skill, event.result.version)) and version.probation:
            name = (version.skill.id, version.skill.version)
            if (success := worked(event.result)) is not None:
                await emit(
                    events.SkillPromoted(*name)
                    if success
                    else events.SkillDiscarded(*name, f"Its first replay ended as {event.result.code}.")
                )

    async def _admit(self, event: events.SkillCompiled, emit: Emit) -> None:
        skill, target = event.skill, self._desk.target(event.run, event.task)
        views = await self._context.views(event.trace)
        if fault := rehearse(skill, event.trace, views, self._context.settings.locator):
            await emit(events.SkillRejected(f"The skill did not replay. {fault}"))
        elif not skill.has_postcondition and target.verify is None:
            await emit(
                events.SkillRejected("Nothing on the screen shows that it worked. Give the target a verify hook.")
            )
        elif target.reset:
            await self._start_trial(event, emit)
        elif target.gate == "strict":
            await emit(
                events.SkillRejected("The target's gate is strict, and it has no reset hook to try a skill with.")
            )
        else:
            await emit(
                events.SkillAccepted(
                    skill, True, f"Learned {skill.name}, on probation until its first replay.{_fixed(skill)}"
                )
            )

    async def _start_trial(self, event: events.SkillCompiled, emit: Emit) -> None:
        run, now = trial_of(event.run), time.time()
        expires = now + self._context.settings.task_expiry
        task = replace(event.task, kind="trial", parent=event.run, mode="replay", key=None, time=now, expires=expires)
        await emit(events.TaskSubmitted(task, run=run))
        async with self._desk.working_on(run, task, emit) as session:
            session.values = own_values(event.trace, event.skill)
            try:
                await self._reset(session, event.skill)
            except HookError as error:
                await emit(
                    events.SkillRejected(
                        str(error), undone=isinstance(error, HookHung) or not await self._is_intact(session)
                    )
                )
                raise
            if session.task.instruction != task.instruction:
                found = match(session.task.instruction, task.app, [event.skill], Moment.of(task))
                if found.verdict != "full":
                    await session.stop("no_skill", f"It does not match the reset hook's instruction. {found.reason}")
                    return
                session.values = found.values
            await session.log(
                events.TaskMatched(session.task, "full", "It is on trial.", event.skill.id, 0, session.values)
            )

    async def _reset(self, session: Session, skill: Skill) -> None:
        assert session.target.reset
        await session.start(signed_out=skill.signed_out)
        await session.log(events.TargetReset(session.task.parent))
        task = session.hook_task()
        instruction = await call_hook("reset", session.target.reset, task, session.target.hook_timeout)
        if isinstance(instruction, str):
            session.task = replace(
                session.task, instruction=session.vault.lift(instruction, called_secret(instruction))
            )
        # A hook that set the page up by script would lose its work in a reload. Any other has left the page stale.
        if not task.device.scripted:
            await session.start()

    async def _is_intact(self, session: Session) -> bool:
        """Whether the user's work is known to have outlived a reset that broke off."""
        with suppress(HookError):
            verdict = await Evaluator(self._context.claude).evaluate(session, by_model=False)
            return bool(verdict and verdict.passed)
        return False

    async def _judge_trial(self, event: events.RunFinished, emit: Emit) -> None:
        trial, skill = event.result, self._library.candidate(event.parent)
        if skill is None:
            return
        if trial.ok and not any(deviation.level != "moderate" for deviation in trial.deviations):
            reason = f"Learned {skill.name}: the target was reset, and the skill's trial passed.{_fixed(skill)}"
            spent = replace(trial, reason="", answer=None, files=(), effects=(), deviations=())
            await emit(events.SkillAccepted(skill, False, reason, spent, run=event.parent))
            return
        was_reset = any(self._context.log.read(run=event.run, types=(events.TargetReset,)))
        reason = (
            f"Its trial was not clean: {trial.deviations[0].detail}"
            if trial.ok
            else f"Its trial failed. {trial.reason}"
        )
        await emit(events.SkillRejected(reason, trial, undone=was_reset and not trial.ok, run=event.parent))


def _fixed(skill: Skill) -> str:
    """Text that every request gets, which its teacher may have meant for this one alone."""
    typed = (step.action.text for step in skill.steps if step.action.verb == "type" and not slots_in(step.action.text))
    fixed = [f'"{fill(text, {})}"' for text in typed if fold(text) not in fold(skill.phrasings[0])]
    return f" It always types {', '.join(fixed)}." if fixed else ""
