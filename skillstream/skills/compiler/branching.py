"""Joins a second trace of a task to its skill: as a branch where the app went another way, else in its place."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from skillstream.schemas.locator import Weights
from skillstream.schemas.skill import Skill, State
from skillstream.schemas.slot import Values
from skillstream.skills.screens.checking import unmet_state
from skillstream.skills.screens.locating import Missing, locate
from skillstream.skills.screens.view import View
from skillstream.skills.text.lists import holes_of

MAX_BRANCHES = 3
"""Ways on from one state. An older one is likely to be for a version of the app that is gone."""


def extend(new: Skill, old: Skill, screens: Sequence[View], values: Values, weights: Weights) -> Skill:
    """`screens` are those on which the new skill's steps were taken.

    An old way is kept only where it was closed to the new trace. Where it was open, the trace chose to go another.
    The new way is always tried first.
    """
    loops = any(state.repeat for skill in (new, old) for state in skill.states)
    if loops or _signature(new) != _signature(old) or not set(_holes(old)) <= set(values):
        return new
    names = {state.name: f"{state.name.partition('@')[0]}@{_version(state, old)}" for state in old.states}
    states, start, expected = {state.name: state for state in new.states}, new.start, old.start
    previous: State | None = None
    for state, view in zip(new.path, screens, strict=False):
        others = [old.state(name) for name in expected]
        closed = [
            names[each.name] for each in others if not _is_same(each, state) and _is_closed(each, view, values, weights)
        ]
        if previous is None:
            start = (*start, *closed)[:MAX_BRANCHES]
        else:
            states[previous.name] = replace(previous, next=(*previous.next, *closed)[:MAX_BRANCHES])
        if (same := next((each for each in others if _is_same(each, state)), None)) is None:
            break
        previous, expected = state, same.next
    renamed = {
        names[s.name]: replace(s, name=names[s.name], next=tuple(map(names.__getitem__, s.next))) for s in old.states
    }
    waiting = [*start, *(name for state in states.values() for name in state.next)]
    waiting += [
        name
        for name, state in renamed.items()
        if state.optional and not any(_is_same(state, s) and state.marks == s.marks for s in new.states)
    ]
    while waiting:
        if (name := waiting.pop(0)) not in states:
            states[name] = renamed[name]
            waiting += states[name].next
    return replace(new, start=start, states=tuple(states.values()))


def _version(state: State, old: Skill) -> str:
    return state.name.partition("@")[2] or str(old.version)


def _signature(skill: Skill) -> object:
    return skill.signed_out, [(slot.name, slot.type, slot.many) for slot in skill.slots]


def _holes(skill: Skill) -> Iterator[str]:
    return (hole for state in skill.states for hole in holes_of(state.step))


def _is_same(one: State, other: State) -> bool:
    def essence(state: State) -> object:
        step = state.step
        locator = step.locator if step else None
        return step and (step.action, locator and (locator.role, locator.label, [near.text for near in locator.near]))

    return essence(one) == essence(other)


def _is_closed(state: State, view: View, values: Values, weights: Weights) -> bool:
    step = state.step
    if step is None or step.locator is None or step.action.reads:
        return False  # to end early, or to read something else, is no other way to do the same task
    found = locate(step.locator, view, values, weights, commit=step.commit)
    return bool(unmet_state(state, view, values)) or isinstance(found, Missing)
