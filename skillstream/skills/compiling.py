"""Turns a trace into a skill. The same trace always gives the same skill."""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256

from msgspec.structs import replace

from skillstream.errors import CompileError
from skillstream.schemas.action import SETTING_VERBS
from skillstream.schemas.locator import Locator, Weights
from skillstream.schemas.skill import Mark, Place, Skill, State, Step
from skillstream.schemas.trace import Trace
from skillstream.skills.binding import Binding, bind, slot_of
from skillstream.skills.checking import Sent, acted_on, has_happened, showing, unmet_setting
from skillstream.skills.describing import Clues, describe
from skillstream.skills.expecting import Known, effect_of, identity_marks, place_of
from skillstream.skills.phrasing import parse, type_of, with_derived
from skillstream.skills.recording import Taken, straighten, unfold
from skillstream.skills.template import abstract, escape, fold, literal, slots_in, split
from skillstream.skills.values import Moment
from skillstream.skills.view import View
from skillstream.skills.vocabulary import COMMANDS, plain, words

DONE = "done"


def compile_trace(trace: Trace, view: Callable[[str], View], weights: Weights) -> Skill:
    taken = straighten(unfold(trace, view))
    main = [step for step in taken if not step.optional]
    if not main:
        raise CompileError("The trace has no step that did anything.")
    binding = bind(trace, main)
    states = list(_Compiler(binding, main, trace.expects, weights).states(view(trace.last_screen)))
    _check_slots_are_used(binding, states)
    dialogs = [_dialog(step, f"dialog-{n}", binding, weights) for n, step in enumerate(taken, 1) if step.optional]
    start, signed_out = _start(states)
    skill = Skill(
        id=skill_id(trace.app, binding.phrasing),
        name="-".join(words(literal(binding.phrasing))[:6]),
        app=trace.app,
        source=trace.source,
        phrasings=(binding.phrasing,),
        slots=tuple(slot_of(name, binding) for name in binding.values),
        signed_out=signed_out,
        start=start,
        states=(*states, *dialogs),
    )
    own = parse(trace.instruction, binding.phrasing, skill.slots, moment=Moment())
    if own is None or own.doubt:
        raise CompileError(f"The instruction could not be matched again. {own.doubt if own else ''}".strip())
    return skill


def skill_id(app: str, phrasing: str) -> str:
    masked = "{}".join(split(phrasing)[0])
    return sha256(f"{app}\0{fold(masked)}".encode()).hexdigest()[:12]


class _Compiler:
    """Walks the steps in order, gathering what is known of the records that they pick."""

    def __init__(self, binding: Binding, steps: list[Taken], expects: Sequence[str], weights: Weights) -> None:
        self._binding, self._steps, self._weights = binding, steps, weights
        values = with_derived([slot_of(name, binding) for name in binding.values], binding.values)
        values = {name: value for name, value in values.items() if values.get(f"{name}_name") != value}
        values = {name: value for name, value in values.items() if type_of(value) != "secret"}
        common = (name for name, value in values.items() if plain(value) in COMMANDS or binding.is_wording(value))
        self._known = Known(values, common=frozenset(common))
        self._expected = [Mark(abstract(text, self._known.values), "contained") for text in expects]

    def states(self, last: View) -> Iterator[State]:
        place: Place | None = place_of(self._steps[0].before, None, self._known)
        marks: tuple[Mark, ...] = ()
        for at, taken in enumerate(self._steps):
            locator = self._locator(taken)
            picked = self._pick(taken, locator)
            following = f"step-{at + 2}" if at + 1 < len(self._steps) else DONE
            step = self._step(at, locator)
            yield State(f"step-{at + 1}", place, marks, step, (following,), restless=taken.before.busy)
            after = self._steps[at + 1].before if following != DONE else last
            place = place_of(after, taken.before, self._known) or place
            marks = tuple(identity_marks(after, taken.before, self._known)) if picked and not taken.commit else ()
        # Text that was there before the last commit says nothing of that commit.
        befores = [taken.before for taken in self._steps if taken.commit][-1:]
        values = self._known.values
        expected = [
            m for m in self._expected if showing(m, last, values) and not any(showing(m, b, values) for b in befores)
        ]
        yield State(DONE, place, (*marks, *expected), restless=last.busy)

    def _locator(self, taken: Taken) -> Locator | None:
        if taken.move.element is None:
            return None
        given = self._binding.given() | (self._known.values.keys() - self._binding.values.keys())
        values = {
            name: value
            for name, value in self._known.values.items()
            if not (name in given and (self._binding.is_wording(value) or self._is_incidental(taken, name)))
        }
        clues = Clues(values, frozenset(given), self._known.data, taken.move.near)
        return describe(taken.before, taken.move.element, clues, self._weights, reads=taken.move.action.verb == "read")

    def _is_incidental(self, taken: Taken, name: str) -> bool:
        """Whether a typed value can only by chance be in this step's label or row."""
        value, index = self._known.values[name], taken.move.element or 0
        if type_of(value) == "number":
            return fold(value) not in (fold(taken.label), fold(taken.move.near))
        submits = taken.commit and taken.before[index].role == "button" and taken.before.item(index) is None
        return submits and fold(value) == fold(taken.label) and any(e.value == value for e in taken.before.elements)

    def _pick(self, taken: Taken, locator: Locator | None) -> bool:
        """Note the record that the step picked: its other cells are data, wherever they show up later."""
        picking = {name for text in _naming(locator) for name in slots_in(text)}
        if taken.move.action.verb == "read" and taken.move.answer:
            self._known = self._known.adding([taken.move.answer])
        if not picking or taken.move.element is None:
            return False
        view = taken.before
        row = view.row(taken.move.element)
        cells = [view[i].name for i in view.inside(row) if row >= 0 and i in view.texts and not view.is_control(i)]
        fields = [element.value for element in taken.after.elements if element.role == "textbox"]
        data = [text for text in cells + fields if len(text) > 2 and plain(text) not in COMMANDS]
        data = [text for text in data if not slots_in(abstract(text, self._known.values))]
        self._known = self._known.adding(data, picking)
        return True

    def _step(self, at: int, locator: Locator | None) -> Step:
        taken, later = self._steps[at], self._steps[at + 1 :]
        action = taken.move.action
        sent = Sent(action, taken.before, taken.move.element, [step.before for step in self._steps[:at]])
        # A click that reveals the next step's element is confirmed by finding that element.
        reveals = bool(later) and acted_on(later[0].sent, taken.before) is None and later[0].move.element is not None
        stays = taken.before.path == taken.after.path and taken.before.screen.page == taken.after.screen.page
        marked = taken.commit or (action.verb in ("click", "press") and stays and not reveals)
        effect = effect_of(sent, taken.after, self._known, commit=taken.commit, marked=marked, signs_in=taken.signs_in)
        if not taken.commit:
            effect = replace(effect, marks=tuple(m for m in effect.marks if m.change == "appears" and slots_in(m.text)))
        else:
            expected = (mark for mark in self._expected if has_happened(mark, sent, taken.after, self._known.values))
            effect = replace(effect, marks=(*effect.marks, *expected))
        if action.verb in SETTING_VERBS and effect.holds:
            commit = next((step for step in later if step.commit), None)
            effect = replace(effect, lasts=commit is not None and not unmet_setting(sent, commit.before, loosely=True))
        text = self._binding.texts.get(taken, escape(action.text))
        return Step(replace(action, text=text), locator, taken.commit, effect)


def _naming(locator: Locator | None) -> list[str]:
    return [locator.label, *(near.text for near in locator.near)] if locator else []


def slots_used(step: Step) -> set[str]:
    return {name for text in (step.action.text, *_naming(step.locator)) for name in slots_in(text)}


def _check_slots_are_used(binding: Binding, states: list[State]) -> None:
    used = {name for state in states if state.step for name in slots_used(state.step)}
    for name in binding.values.keys() - used:
        raise CompileError(
            f'No step uses slot {name} ("{binding.values[name]}"), so a request with another value would do the same.'
        )


def _dialog(taken: Taken, name: str, binding: Binding, weights: Weights) -> State:
    """An optional state, known by the dialog's first text."""
    view, index = taken.before, taken.move.element or 0
    inside = view.inside(view.layer(index) or 0)
    texts = (Known(binding.values).template(view[i].name) for i in inside if i in view.texts and i != index)
    marks = tuple(Mark(text, "shown") for text in texts if text)[:1]
    step = Step(taken.move.action, describe(view, index, Clues(), weights), taken.commit)
    return State(name, marks=marks, step=step, optional=True)


def _start(states: list[State]) -> tuple[tuple[str, ...], bool]:
    """Signing in is left out where there is a session already, unless it is the task or the request names the user."""
    steps = [state.step for state in states if state.step]
    first = next((at for at, step in enumerate(steps) if step.commit and step.action.verb not in SETTING_VERBS), None)
    if first is None or not steps[first].effect.signs_in:
        return (states[0].name,), False
    if first + 1 == len(steps) or any(map(slots_used, steps[: first + 1])):
        return (states[0].name,), True
    return (states[0].name, states[first + 1].name), False
