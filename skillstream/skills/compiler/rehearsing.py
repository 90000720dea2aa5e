"""Replays a skill on the screens that it was compiled from, with no device."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from skillstream.schemas.locator import Weights
from skillstream.schemas.screen import Screen
from skillstream.schemas.skill import Skill
from skillstream.schemas.slot import Value
from skillstream.schemas.trace import Trace
from skillstream.skills.compiler.compiling import kept_steps, own_values
from skillstream.skills.compiler.recording import Taken
from skillstream.skills.replay.deciding import Decider
from skillstream.skills.replay.decisions import Act, Advance, Decision, Done, Progress, Stop
from skillstream.skills.screens.locating import distinct
from skillstream.skills.screens.view import View
from skillstream.skills.text.lists import flatten, parts_of, unflatten
from skillstream.skills.text.secrets import map_text
from skillstream.skills.text.template import abstract, fill, fold, literal, occurrences


def rehearse(skill: Skill, trace: Trace, view: Callable[[str], View], weights: Weights) -> str:
    """Why the skill does not do what the trace did, with its own values or with others. "" if it does."""
    own = own_values(trace, skill)
    steps = [step for step in kept_steps(trace, view) if not step.optional]
    decider = Decider(skill, weights, healing=False)
    last = view(trace.last_screen)
    if fault := _walk(decider, own, steps, last, lambda same: same):
        return f"On its own screens: {fault}"
    # A value that is also one of the app's own words cannot be swapped on the screens without rewording the app.
    wording = " \0 ".join(map(literal, _literals(skill)))
    flat, free = flatten(own), {slot.name for slot in skill.slots if slot.type in ("text", "email")}
    labels = " ".join(step.locator.label for step in skill.steps if step.locator)
    free -= {name for name in free if f"{{{name}}}{{*}}" in labels or f"{{*}}{{{name}}}" in labels}  # parts of words
    swaps = {
        value: _other(value)
        for name, value in flat.items()
        if parts_of(name)[0] in free and not value.isdigit() and not occurrences(wording, value, any_case=True)
    }
    others = unflatten(
        {name: swaps.get(value, value) if parts_of(name)[0] in free else value for name, value in flat.items()}
    )
    fault = _walk(decider, others, steps, last, lambda each: View(_swapped(each.screen, swaps))) if swaps else ""
    return fault and f"With other values on its screens: {fault}"


def _walk(
    decider: Decider, values: dict[str, Value], steps: list[Taken], last: View, dress: Callable[[View], View]
) -> str:
    progress = decider.begin(values)
    for step in steps:
        view = dress(step.before)
        decision = _past_dialogs(decider, progress, view)
        if isinstance(decision, Stop):
            return decision.reason
        if not isinstance(decision, Act | Advance):
            return "It ends before the trace did."
        if step.move.action.verb == "read_table":
            progress = decider.onward(progress, decision.state)  # a trace keeps only a table's first page
            continue
        chosen = [index for index in (decision.index, step.move.element) if index is not None]
        if len(distinct(view, chosen)) > 1:
            return f"It takes the {view.describe(chosen[0])} for the {view.describe(chosen[1])}."
        if isinstance(decision, Act):
            decision = _past_dialogs(decider, decision.then, dress(step.after))
        if not isinstance(decision, Advance):
            return decision.reason if isinstance(decision, Stop) else "A step is never confirmed."
        progress = decision.then
    ending = _past_dialogs(decider, progress, dress(last))
    return (
        ending.reason if isinstance(ending, Stop) else "" if isinstance(ending, Done) else "It goes on after the trace."
    )


def _past_dialogs(decider: Decider, progress: Progress, view: View) -> Decision:
    decision = decider.decide(progress, view, late=True)
    while isinstance(decision, Act) and decision.aside and not decision.then.reading:
        decision = decider.decide(decision.then, view, late=True)
    return decision


def _literals(skill: Skill) -> Iterator[str]:
    yield from skill.phrasings
    for state in skill.states:
        if state.step and (locator := state.step.locator):
            yield from (locator.label, locator.column, *(near.text for near in locator.near))
        if state.step:
            yield from (mark.text for mark in state.step.effect.marks)


def _other(value: str) -> str:
    return "Zq" + " ".join(value.split())[::-1].casefold() + "x"


def _swapped(screen: Screen, swaps: dict[str, str]) -> Screen:
    old = {f"v{number}": value for number, value in enumerate(swaps)}
    new = {name: swaps[value] for name, value in old.items()}

    def swap(text: str) -> str:
        if text in swaps:
            return swaps[text]
        return fill(abstract(text, old), new) if any(fold(value) in fold(text) for value in swaps) else text

    keep = frozenset({"role", "kind", "id", "field", "link", "tone", "origin", "column"})
    folded = list(map(fold, swaps))
    elements = tuple(
        map_text(each, swap, keep=keep)
        if any(value in fold(f"{each.name} {each.value} {each.hint}") for value in folded)
        else each
        for each in screen.elements
    )
    return replace(screen, title=swap(screen.title), elements=elements)
