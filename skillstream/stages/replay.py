from typing import cast

from skillstream.errors import NotSent, OffTarget, UsageError
from skillstream.events.protocols import Emit
from skillstream.events.types import DeadlinePassed, ReplayLost, StepConfirmed, TaskMatched
from skillstream.runs.context import Context
from skillstream.runs.evaluator import Evaluator
from skillstream.runs.session import RETRY, Session, describe
from skillstream.schemas.outcome import Deviation
from skillstream.schemas.skill import Skill
from skillstream.schemas.trace import Move
from skillstream.skills.deciding import Act, Advance, Decider, Done, Progress, Stop, Wait
from skillstream.skills.phrasing import check_values
from skillstream.skills.secrets import REFERENCE


class Replay:
    """Runs a skill on its device with no model, checking the screen before and after each step."""

    consumes = (TaskMatched,)
    uses_device = True

    def __init__(self, context: Context) -> None:
        self._context = context
        self._evaluator = Evaluator(context.claude)

    async def handle(self, event: TaskMatched, emit: Emit) -> None:
        if event.verdict != "full":
            return
        async with self._context.desk.working_on(event.run, event.task, emit) as session:
            skill, stale = self._skill(event)
            session.values = cast(dict[str, str], event.values)
            if stale and self._may_explore(session):
                await session.log(ReplayLost(session.task, "Its skill has failed too often of late.", session.values))
                return
            session.route, session.skill = "replay", skill
            session.vault.load(" ".join([*session.values.values(), *(step.action.text for step in skill.steps)]))
            if not session.started:
                await session.start(signed_out=skill.signed_out and not session.task.dry_run)
            decider = Decider(skill, self._context.settings.locator, healing=session.task.mode != "strict")
            ending, progress = await self._drive(session, decider)
            await self._conclude(session, skill, ending, progress)

    def _skill(self, event: TaskMatched) -> tuple[Skill, bool]:
        """The matched skill, and whether it is stale. The matcher may be anyone's, so nothing is taken on trust."""
        library, task = self._context.library, event.task
        version = library.version(event.skill, event.version)
        skill = library.candidate(task.parent) if task.kind == "trial" else version.skill if version else None
        if skill is None or skill.app != task.app:
            raise UsageError(
                f"The matcher chose {event.skill} version {event.version}, which {task.app} does not have."
            )
        if fault := check_values(skill.slots, event.values, task.instruction):
            raise UsageError(f"The matcher's values do not fit {skill.name}: {fault}")
        return skill, bool(version and version.stale)

    async def _drive(self, session: Session, decider: Decider) -> tuple[Act | Done | Stop, Progress]:
        """Follow the decisions to an end. A dry run's end is its first commit."""
        progress, late = decider.begin(session.values), False
        view = await session.observe()
        while True:
            decision = decider.decide(progress, view, late=late)
            if isinstance(decision, Advance):
                await self._advance(session, decision)
                progress, late = decision.then, False
                session.restart_clock()
            elif isinstance(decision, Wait):
                if late := (left := session.time_left()) <= 0 or not await session.device.wait(left):
                    await session.log(DeadlinePassed())
                view = await session.observe()
            elif not isinstance(decision, Act) or (decision.commit and session.task.dry_run):
                return decision, progress
            else:
                try:
                    await self._act(session, decision, progress)
                    progress, late = decision.then, False
                except NotSent as held:
                    if session.time_left() <= 0:
                        return Stop(decision.state, "blocked", str(held)), progress
                    if held.cover in (None, progress.cover):
                        await session.device.wait(min(session.time_left(), RETRY))
                    progress = progress.covered_by(held.cover)
                view = await session.observe()

    async def _advance(self, session: Session, decision: Advance) -> None:
        step = decision.state.step
        if decision.action is None:
            if step and step.effect.signs_in and session.commits:
                session.commits[-1].harmless = True
        elif decision.action.verb == "read":
            answer = decision.then.answers[decision.action.text]
            await session.read(Move(decision.action, session.digest, decision.index, answer=answer, replayed=True))
            return
        else:
            session.moves.append(Move(decision.action, session.digest, decision.index, replayed=True))
        await session.log(StepConfirmed(decision.state.name, skipped=decision.action is not None))

    async def _act(self, session: Session, act: Act, progress: Progress) -> None:
        if any(REFERENCE.search(answer) and answer in act.action.text for answer in progress.answers.values()):
            raise OffTarget("Text read from the screen names a secret, so it is not typed.")
        move = Move(act.action, session.digest, act.index, commit=act.commit, replayed=True)
        await session.act(move, "skill", state=act.state.name)
        if act.deviation:
            await session.deviate(act.deviation)

    async def _conclude(self, session: Session, skill: Skill, ending: Act | Done | Stop, progress: Progress) -> None:
        if isinstance(ending, Act):
            planned = describe(ending.action, session.view, ending.index)
            await session.stop("dry_run", f"Stopped before the first commit: {planned}.")
        elif isinstance(ending, Done):
            await self._judge(session, skill)
        else:
            await self._stop(session, skill, ending, progress)

    async def _judge(self, session: Session, skill: Skill) -> None:
        by_model = session.task.kind == "trial" and skill.source == "model"
        verdict = await self._evaluator.evaluate(session, by_model=by_model)
        if verdict and not verdict.passed:
            await session.stop("verify_failed", verdict.reason)
        elif verdict:
            await session.finish("verified", "done", f"Replayed {skill.name}, and the {verdict.by} confirms it.")
        elif skill.has_postcondition:
            await session.finish("completed", "done", f"Replayed {skill.name}, and the screen confirms it.")
        else:
            await session.stop("unconfirmed", "Nothing on the screen confirms this task, and no hook did.")

    async def _stop(self, session: Session, skill: Skill, stop: Stop, progress: Progress) -> None:
        steps = [state for state in skill.states if not state.optional]
        where = f"Step {steps.index(stop.state) + 1}" if stop.state in steps[:-1] else "The end"
        reason = f"{where} of {skill.name}: {stop.reason}"
        in_doubt = (
            progress.awaited is not None
            and session.commits
            and session.commits[-1].sent.before is progress.awaited[1].before
        )
        if stop.code == "app_refused" and in_doubt:
            session.commits[-1].harmless = True
        elif in_doubt and stop.state == steps[-2] and session.task.kind != "trial" and stop.code == "unconfirmed":
            # All was sent, and only the screen's word is missing. The app's own data may give it.
            verdict = await self._evaluator.evaluate(session, by_model=False)
            if verdict and verdict.passed:
                await session.deviate(Deviation("minor", stop.state.name, stop.reason))
                await session.finish("verified", "done", f"Replayed {skill.name}, and the hook confirms it.")
                return
        if stop.code == "drift":
            await session.deviate(Deviation("major", stop.state.name, stop.reason))
            if self._may_explore(session) and not in_doubt:
                await session.log(ReplayLost(session.task, reason, session.values))
                return
        await session.stop(stop.code, reason)

    def _may_explore(self, session: Session) -> bool:
        task = session.task
        return task.kind == "request" and task.mode == "learn" and not task.dry_run and self._context.claude.available
