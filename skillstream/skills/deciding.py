"""Replay's one decision: given the skill, its progress, the screen and whether time is up, what next?

It is pure, so that recorded screens can be run through it again.
"""

from dataclasses import dataclass, field, replace

from msgspec import structs

from skillstream.errors import Code
from skillstream.schemas.action import SETTING_VERBS, Action
from skillstream.schemas.locator import Weights
from skillstream.schemas.outcome import Deviation
from skillstream.schemas.skill import Skill, State, Step
from skillstream.skills import checking
from skillstream.skills.checking import Sent
from skillstream.skills.dialogs import dismissal, obstacle, summary
from skillstream.skills.locating import Found, Missing, locate
from skillstream.skills.phrasing import with_derived
from skillstream.skills.reading import locate_value, value_of
from skillstream.skills.template import fill, fold
from skillstream.skills.view import View
from skillstream.skills.vocabulary import WORKING

MAX_DIALOGS = 5
"""Dialogs cleared in one run. An app that keeps showing them is not in a state to be worked in."""
MAX_SCROLLS = 200
_IDLE_SCROLLS = 10
"""Scrolls in a row that bring nothing new. A batch of a list is seldom taller than that many screens."""


@dataclass(frozen=True)
class Progress:
    values: dict[str, str]
    expected: tuple[str, ...]
    """The states that may come next."""
    awaited: tuple[State, Sent] | None = None
    """The step that was sent and is not confirmed yet."""
    answers: dict[str, str] = field(default_factory=dict)
    passed: tuple[View, ...] = ()
    settings: tuple[Sent, ...] = ()
    """What was set since the last commit, and must still hold at the next."""
    cleared: tuple[tuple[int, int], ...] = ()
    """The page and ref of each click that cleared a dialog."""
    cover: int | None = None
    """The ref of what the device found lying over the element."""
    scrolls: tuple[Sent, ...] = ()
    """The last step and its repeats, if it was a scroll."""

    def covered_by(self, cover: int | None) -> "Progress":
        return replace(self, cover=cover)


@dataclass(frozen=True)
class Act:
    state: State
    action: Action
    index: int | None
    commit: bool
    then: Progress
    """The progress once the action is sent."""
    deviation: Deviation | None = None
    aside: bool = False
    """It clears a dialog or scrolls on, and is no step of the skill's path."""


@dataclass(frozen=True)
class Advance:
    """Go on without acting: a step is confirmed, already holds, or is a read."""

    state: State
    then: Progress
    action: Action | None = None
    index: int | None = None


@dataclass(frozen=True)
class Wait:
    pass


@dataclass(frozen=True)
class Done:
    pass


@dataclass(frozen=True)
class Stop:
    state: State
    code: Code
    reason: str


Decision = Act | Advance | Wait | Done | Stop


@dataclass(frozen=True)
class Decider:
    skill: Skill
    weights: Weights
    healing: bool = True

    def begin(self, values: dict[str, str]) -> Progress:
        return Progress(with_derived(self.skill.slots, values), self.skill.start)

    def decide(self, progress: Progress, view: View, *, late: bool) -> Decision:
        if progress.awaited:
            return self._confirm(progress, view, late)
        if clearing := self._known_dialog(progress, view):
            return clearing
        stops = []
        for state in map(self.skill.state, progress.expected):
            decision = self._enter(state, progress, view, late)
            if not isinstance(decision, Stop):
                return decision
            stops.append(decision)
        return self._lost(stops[0], progress, view, late)

    def _confirm(self, progress: Progress, view: View, late: bool) -> Decision:
        assert progress.awaited and progress.awaited[0].step
        (state, sent), step, values = progress.awaited, progress.awaited[0].step, progress.values
        effect = step.effect
        unmet = checking.unmet_effect(effect, sent, view, values)
        stayed = view.path == sent.before.path
        if step.commit and not unmet and stayed and not effect.alarms:
            errors = [view[i].name for i in checking.new_texts(sent.before, view) if view[i].tone == "error"]
            unmet = f'The app says: "{errors[0]}"' if errors else ""
        restless = any(self.skill.state(name).restless for name in state.next)
        if not unmet:
            if step.commit and (checking.is_writing(view) or (view.busy and not restless and not late)):
                return Stop(state, "unconfirmed", "The app has not answered.") if late else Wait()
            return Advance(state, replace(progress, awaited=None, expected=state.next))
        if view.busy and not late:
            return Wait()
        if _needs_sign_in(view) and not sent.before.asks_to_sign_in:
            return Stop(state, "login_required", SIGN_IN)
        is_setting = step.action.verb in SETTING_VERBS and not step.commit
        refused = "" if is_setting else checking.refusal(sent, view, values)
        if refused and not checking.any_sign(effect, sent, view, values):
            if not late and not checking.new_texts(sent.before, view):
                return Wait()  # the status has come, and the app's words may follow
            return Stop(state, "app_refused", f'The app refused: "{refused}"')
        if checking.fault_of(view):
            return Stop(state, "app_error", unmet)
        if clearing := self._known_dialog(progress, view):
            return clearing
        return Stop(state, "unconfirmed" if step.commit else "drift", unmet) if late else Wait()

    def _known_dialog(self, progress: Progress, view: View) -> Act | None:
        for state in self.skill.states:
            if not (state.optional and state.step and state.step.locator):
                continue
            found = locate(state.step.locator, view, progress.values, self.weights, healing=False)
            if not isinstance(found, Found) or checking.unmet_state(state, view, progress.values):
                continue
            in_layer = view.layer(found.index) is not None and obstacle(view, found.index, None) is None
            if in_layer and (clearing := _clear(state, progress, view, found.index, commit=state.step.commit)):
                return clearing
        return None

    def _enter(self, state: State, progress: Progress, view: View, late: bool) -> Decision:
        """The decision if this is the state that the screen is in. A `Stop` says why it is not."""
        values, step = progress.values | progress.answers, state.step
        if unmet := checking.unmet_state(state, view, values):
            return Stop(state, "drift", unmet)
        found = self._find(step, view, values) if step else None
        if isinstance(found, Missing):
            return Stop(state, found.code, found.reason)
        if view.busy and not state.restless and not late:
            return Wait()
        if step is None:
            return Stop(state, "app_error", fault) if (fault := checking.fault_of(view)) else Done()
        action = structs.replace(step.action, text=fill(step.action.text, values))
        index = found.index if found else None
        moved_on = replace(progress, expected=state.next, cover=None)
        if index is not None and step.locator and action.verb == "read":
            value = value_of(view, index, fill(step.locator.label, values))
            if WORKING.fullmatch(value) or not (late or any(map(str.isalnum, value))):
                return Stop(state, "drift", "The value is still loading.")
            return Advance(state, replace(moved_on, answers=progress.answers | {action.text: value}), action, index)
        sent = Sent(action, view, index, progress.passed)
        settings = (*progress.settings, sent) if step.effect.lasts else progress.settings
        if index is not None:
            if (layer := obstacle(view, index, progress.cover)) is not None:
                return self._obstructed(state, progress, view, layer)
            if action.verb in SETTING_VERBS and not view[index].secret and checking.holds(action, view[index]):
                return Advance(state, replace(moved_on, settings=settings), action, index)
            if view[index].disabled:
                return Stop(state, "blocked", f"The {view.describe(index)} is disabled.")
            offered = map(fold, view[index].options)
            if action.verb == "select" and fold(action.text) not in offered:
                return Stop(state, "not_found", f'"{view.label(index)}" has no option "{action.text}".')
        if step.commit:
            lapses = (checking.unmet_setting(each, view, loosely=True) for each in progress.settings)
            if lapse := next(filter(None, lapses), ""):
                return Stop(state, "drift", lapse)
        then = replace(
            progress,
            awaited=(state, sent),
            passed=(*progress.passed, view),
            settings=() if step.commit else settings,
            cover=None,
            scrolls=(sent,) if action.verb == "scroll" and action.text else (),
        )
        deviation = Deviation("minor", state.name, found.deviation) if found and found.deviation else None
        return Act(state, action, index, step.commit, then, deviation)

    def _find(self, step: Step, view: View, values: dict[str, str]) -> Found | Missing | None:
        if step.locator is None:
            return None
        if step.action.verb == "read":
            return locate_value(step.locator, view, values)
        return locate(step.locator, view, values, self.weights, commit=step.commit, healing=self.healing)

    def _obstructed(self, state: State, progress: Progress, view: View, layer: int) -> Act | Stop:
        index = dismissal(view, layer) if self.healing else None
        if index is not None and (clearing := _clear(state, progress, view, index, commit=False)):
            detail = f'Cleared "{summary(view, layer)}" with "{view.label(index)}"'
            return replace(clearing, deviation=Deviation("moderate", state.name, detail))
        locator = state.step.locator if state.step else None
        wanted = f'"{fill(locator.label, progress.values)}"' if locator else "the page"
        return Stop(state, "blocked", f'"{summary(view, layer)}" covers {wanted}, and has no safe way to close it.')

    def _lost(self, stop: Stop, progress: Progress, view: View, late: bool) -> Decision:
        """No expected state holds. Stop at once where the screen says why; else give the app its time."""
        if view.busy and not late:
            return Wait()
        elsewhere = bool(checking.unmet_place(stop.state.place, view, progress.values))
        if _needs_sign_in(view) and stop.code == "drift" and (late or elsewhere) and not self._signs_in(stop.state):
            return Stop(stop.state, "login_required", SIGN_IN)
        if view.screen.status == 0 or view.screen.status >= 400:
            return Stop(stop.state, "app_error", checking.fault_of(view))
        if view.modal is not None and stop.code != "blocked" and not _expects_dialog(stop.state):
            blocked = self._obstructed(stop.state, progress, view, view.modal)
            if late or isinstance(blocked, Act):
                return blocked
        if stop.code in ("not_found", "drift") and not elsewhere and (scroll := _scroll_on(stop.state, progress, view)):
            return scroll
        if late and any(request.status == 0 or (request.status or 0) >= 500 for request in view.screen.requests):
            return Stop(stop.state, "app_error", f"A request to the app failed. {stop.reason}")
        return stop if late or stop.code == "ambiguous" else Wait()

    def _signs_in(self, state: State) -> bool:
        """Whether the state is on the skill's own way through a sign-in form."""
        steps = [each.step for each in self.skill.states[self.skill.states.index(state) :] if each.step]
        return next((step.effect.signs_in for step in steps if step.commit), False)


SIGN_IN = "The app asks to sign in. Sign in with `skillstream login`, then run the task again."


def _needs_sign_in(view: View) -> bool:
    statuses = (view.screen.status, *(request.status for request in view.screen.requests if not request.foreign))
    return view.asks_to_sign_in or 401 in statuses


def _expects_dialog(state: State) -> bool:
    return bool(state.step and state.step.locator and state.step.locator.layered)


def _scroll_on(state: State, progress: Progress, view: View) -> Act | None:
    """A list that grows as it is scrolled is scrolled until the element is there, or the list has ended."""
    scrolls = progress.scrolls
    idle = sum(each.before.content == view.content for each in scrolls[-_IDLE_SCROLLS:])
    if not scrolls or idle == _IDLE_SCROLLS or len(scrolls) >= MAX_SCROLLS:
        return None
    sent = Sent(scrolls[0].action, view, checking.acted_on(scrolls[0], view))
    return Act(state, sent.action, sent.index, False, replace(progress, scrolls=(*scrolls, sent)), aside=True)


def _clear(state: State, progress: Progress, view: View, index: int, *, commit: bool) -> Act | None:
    """A click that clears a dialog, unless it was sent already and the dialog is still on its way out."""
    click = (view.screen.page, view[index].ref)
    if click in progress.cleared or len(progress.cleared) >= MAX_DIALOGS:
        return None
    then = replace(progress, cleared=(*progress.cleared, click), cover=None)
    return Act(state, Action("click"), index, commit, then, aside=True)
