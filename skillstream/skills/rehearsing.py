"""Replays a skill on the screens that it was compiled from, with no device."""

from collections.abc import Callable, Iterator
from typing import cast

from msgspec.structs import replace

from skillstream.schemas.locator import Weights
from skillstream.schemas.screen import Screen
from skillstream.schemas.skill import Skill
from skillstream.schemas.trace import Trace
from skillstream.skills.deciding import Act, Advance, Decider, Done, Stop
from skillstream.skills.locating import distinct
from skillstream.skills.phrasing import parse
from skillstream.skills.recording import Taken, straighten, unfold
from skillstream.skills.secrets import map_text
from skillstream.skills.template import abstract, fill, fold, literal, occurrences
from skillstream.skills.values import Moment
from skillstream.skills.view import View


def rehearse(skill: Skill, trace: Trace, view: Callable[[str], View], weights: Weights) -> str:
    """Why the skill does not do what the trace did, with its own values or with others. "" if it does."""
    own = parse(trace.instruction, skill.phrasings[0], skill.slots, moment=Moment())
    if own is None or own.doubt:
        return "It does not match its own instruction."
    values = cast(dict[str, str], own.values)
    steps = [step for step in straighten(unfold(trace, view)) if not step.optional]
    decider = Decider(skill, weights, healing=False)
    last = view(trace.last_screen)
    if fault := _walk(decider, values, steps, last, lambda same: same):
        return f"On its own screens: {fault}"
    # A value that is also one of the app's own words cannot be swapped on the screens without rewording the app.
    wording = " \0 ".join(map(literal, _literals(skill)))
    kinds = {slot.name: slot.type for slot in skill.slots}
    swaps = {
        value: _other(value, kinds[name])
        for name, value in values.items()
        if kinds[name] in ("text", "email", "number") and not occurrences(wording, value, any_case=True)
    }
    others = {name: swaps.get(value, value) for name, value in values.items()}
    fault = _walk(decider, others, steps, last, lambda each: View(_swapped(each.screen, swaps))) if swaps else ""
    return fault and f"With other values on its screens: {fault}"


def _walk(
    decider: Decider, values: dict[str, str], steps: list[Taken], last: View, dress: Callable[[View], View]
) -> str:
    progress = decider.begin(values)
    screens = [*((step, step.before) for step in steps), (None, last)]
    for step, screen in screens:
        view = dress(screen)
        decision = decider.decide(progress, view, late=True)
        while isinstance(decision, Act) and decision.aside:
            progress = decision.then
            decision = decider.decide(progress, view, late=True)
        if isinstance(decision, Stop):
            return decision.reason
        if step is None or not isinstance(decision, Act | Advance):
            return "" if step is None and isinstance(decision, Done) else "It does not end where the trace did."
        chosen = [index for index in (decision.index, step.move.element) if index is not None]
        if len(distinct(view, chosen)) > 1:
            return f"It takes the {view.describe(chosen[0])} for the {view.describe(chosen[1])}."
        progress = decision.then
        after = dress(step.after)
        while progress.awaited:
            confirmed = decider.decide(progress, after, late=True)
            if not isinstance(confirmed, Act | Advance):
                return confirmed.reason if isinstance(confirmed, Stop) else "A step is never confirmed."
            progress = confirmed.then
    return ""


def _literals(skill: Skill) -> Iterator[str]:
    yield from skill.phrasings
    for state in skill.states:
        if state.step and (locator := state.step.locator):
            yield from (locator.label, locator.column, *(near.text for near in locator.near))
        if state.step:
            yield from (mark.text for mark in state.step.effect.marks)


def _other(value: str, kind: str) -> str:
    return "7" + value.lstrip("-") + "3" if kind == "number" else "Zq" + " ".join(value.split())[::-1].casefold() + "x"


def _swapped(screen: Screen, swaps: dict[str, str]) -> Screen:
    old = {f"v{number}": value for number, value in enumerate(swaps)}
    new = {name: swaps[value] for name, value in old.items()}

    def swap(text: str) -> str:
        if text in swaps:
            return swaps[text]
        return fill(abstract(text, old), new) if any(fold(value) in fold(text) for value in swaps) else text

    keep = frozenset({"role", "kind", "id", "field", "link", "tone", "origin", "column"})
    return replace(screen, title=swap(screen.title), elements=map_text(screen.elements, swap, keep=keep))
