"""Judges whether a run did what was asked, apart from whoever took its steps."""

from dataclasses import dataclass

from skillstream.errors import HookError
from skillstream.events.types import RunEvaluated
from skillstream.llm.claude import Claude
from skillstream.llm.judging import judge
from skillstream.runs.hooks import HookDevice, call_hook
from skillstream.runs.session import Session
from skillstream.schemas.target import HookTask
from skillstream.skills.view import View
from skillstream.storage.blobs import load_screen

_SCREENS_BEFORE_COMMITS = 3


def hook_task(session: Session) -> HookTask:
    return HookTask(session.task.instruction, dict(session.values), session.answer, HookDevice(session.device))


@dataclass(frozen=True)
class Evaluator:
    claude: Claude

    async def evaluate(self, session: Session, *, by_model: bool) -> RunEvaluated | None:
        """The verify hook's opinion or, if it has none and `by_model` is set, the model's. None if nobody has one."""
        verdict = await self._ask_hook(session)
        if verdict is None and by_model:
            befores = [commit.sent.before for commit in session.commits][-_SCREENS_BEFORE_COMMITS:]
            first = View(await load_screen(session.blobs, session.moves[0].screen)) if session.moves else session.view
            views = list({id(view): view for view in (first, *befores, session.view)}.values())
            passed, reason = await judge(self.claude, session, session.task.instruction, views, session.answer)
            verdict = RunEvaluated("model", passed, session.vault.conceal(reason))
        if verdict:
            await session.log(verdict)
        return verdict

    async def _ask_hook(self, session: Session) -> RunEvaluated | None:
        if session.target.verify is None:
            return None
        said = await call_hook("verify", session.target.verify, hook_task(session), session.target.hook_timeout)
        if said is None:
            return None
        if said not in (True, False):
            raise HookError(f"The verify hook must return True, False or None, not a {type(said).__name__}.")
        return RunEvaluated("hook", bool(said), "" if said else "The verify hook says that the task is not done.")
