"""Works out a trace's slots: where each stands in the instruction, and which steps type it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skillstream.errors import CompileError
from skillstream.schemas.slot import Slot, SlotType
from skillstream.schemas.trace import Trace
from skillstream.skills.grammar import FUNCTION_WORDS
from skillstream.skills.phrasing import is_proper, type_of, without_quotes
from skillstream.skills.recording import Taken
from skillstream.skills.secrets import REFERENCE
from skillstream.skills.template import abstract, escape, fold, is_quoted, literal, occurrences, punch, slots_in
from skillstream.skills.vocabulary import COMMANDS, RELATIVE_TIME, plain, words

_GIVING_VERBS = ("type", "select", "upload")
_DATE_OR_TIME = re.compile(r"\d+[-/.:]\d+")


@dataclass(frozen=True)
class Binding:
    values: dict[str, str]
    phrasing: str
    texts: dict[Taken, str]
    """The template of what each step types, selects or uploads."""

    def given(self) -> set[str]:
        """The slots that some step types."""
        return {name for text in self.texts.values() for name in slots_in(text)}

    def is_wording(self, text: str) -> bool:
        """Whether the text is also one of the phrasing's own words, give or take a plural."""
        stems = {word.removesuffix("s") for word in words(literal(self.phrasing))}
        return all(word.removesuffix("s") in stems for word in words(text)) and bool(words(text))


def bind(trace: Trace, taken: Sequence[Taken]) -> Binding:
    instruction = trace.instruction
    values = dict(find_slots(instruction, taken) if trace.slots is None else trace.slots)
    for step in taken:
        text = step.move.action.text
        if REFERENCE.fullmatch(text) and text in instruction and text not in values.values():
            values[_fresh_name(step.label, values)] = text
    phrasing = without_quotes(punch(instruction, _place(instruction, values)))
    if not words(literal(phrasing)):
        raise CompileError("The instruction has no words besides its values, so any request would match it.")
    texts: dict[Taken, str] = {}
    answers: dict[str, str] = {}
    for step in taken:
        if step.move.action.verb == "read":
            answers[step.move.action.text] = step.move.answer
        elif step.move.action.verb in _GIVING_VERBS:
            texts[step] = _template(step, values, answers, taken)
    binding = Binding(values, phrasing, texts)
    for step, text in texts.items():
        _check_literal(trace, step, text, binding)
    return binding


def slot_of(name: str, binding: Binding) -> Slot:
    value = binding.values[name]
    kind: SlotType = type_of(value)
    options: tuple[str, ...] = ()
    for step in (step for step, text in binding.texts.items() if text == f"{{{name}}}"):
        if step.move.action.verb == "select":
            kind, options = "choice", step.before[step.move.element or 0].options
        elif step.move.action.verb == "upload":
            kind = "file"
    return Slot(name, kind, len(value.split()), kind == "text" and is_proper(value), options)


def find_slots(instruction: str, taken: Sequence[Taken]) -> dict[str, str]:
    """Values that stand in both the instruction and the steps. A control's own label is not a value."""
    values: dict[str, str] = {}
    for step in taken:
        action, index = step.move.action, step.move.element
        offers = [("row", step.move.near)]
        if action.verb in _GIVING_VERBS:
            offers.append((step.move.slot or step.label, action.text))
        elif index is not None and action.verb != "read" and plain(step.label) not in COMMANDS:
            spans = occurrences(instruction, step.label)
            is_record = step.before[index].column or (step.before.item(index) is not None and not step.commit)
            if spans and (is_quoted(instruction, *spans[0]) or (is_record and spans[0][0] > 0)):
                offers.append((step.before[index].column or "item", step.label))
        for name, value in offers:
            spans = occurrences(instruction, value, any_case=action.verb == "select")
            written = instruction[slice(*spans[0])] if spans else ""
            if len(spans) > list(values.values()).count(written):
                values[_fresh_name(name, values)] = written
    # A quoted span that a step types as a part of its text.
    for found in re.finditer(r'"([^"]+)"|“([^”]+)”', instruction):
        value = found[1] or found[2]
        typed = (s for s in taken if s.move.action.verb == "type" and occurrences(s.move.action.text, value))
        if (first := next(typed, None)) and not any(value in known or known in value for known in values.values()):
            values[_fresh_name(first.label, values)] = value
    return values


def _fresh_name(label: str, taken: dict[str, str]) -> str:
    name = "_".join(words(label)[:3]).replace("'", "")
    name = name if name.isidentifier() else "value"
    return next(each for each in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if each not in taken)


def _place(instruction: str, values: dict[str, str]) -> list[tuple[int, int, str]]:
    """Each slot's span. Longer values go first, so "Ann" is not found inside "Ann Lee"."""
    holes: list[tuple[int, int, str]] = []
    for value in sorted(set(values.values()), key=lambda value: (-len(value), value)):
        names = [name for name in values if values[name] == value]
        spans = occurrences(instruction, value, quoted_first=False) or occurrences(instruction, value, any_case=True)
        spans = [span for span in spans if all(span[1] <= start or end <= span[0] for start, end, _ in holes)]
        quoted = [span for span in spans if is_quoted(instruction, *span)]
        spans = quoted if len(quoted) >= len(names) else spans
        if len(spans) < len(names):
            raise CompileError(f'The value of slot {names[-1]}, "{value}", is not in the instruction as whole words.')
        if len(names) == 1 and (len(spans) == 1 or quoted):
            holes += [(*span, names[0]) for span in spans]
        elif len(spans) == len(names):
            holes += _tell_apart(instruction, names, spans)
        else:
            raise CompileError(f'"{value}" stands {len(spans)} times in the instruction. Quote it where it is a value.')
    return holes


def _tell_apart(instruction: str, names: list[str], spans: list[tuple[int, int]]) -> list[tuple[int, int, str]]:
    """Give equal values to their slots by the words before each, as in `first name "Ann", nickname "Ann"`."""
    leads = [instruction[start : span[0]] for start, span in zip([0, *(end for _, end in spans)], spans, strict=False)]
    placed = {span: _likest(lead, names) for span, lead in zip(spans, leads, strict=True)}
    left = [name for name in names if name not in placed.values()]
    if len(left) > 1 or len(left) != list(placed.values()).count(None):
        raise _equal_values(names)
    return [(*span, name or left[0]) for span, name in placed.items()]


def _likest(text: str, names: Sequence[str]) -> str | None:
    """The one slot whose name has a word of its own in the text."""
    parts = [set(words(name)) for name in names]
    shared = set.intersection(*parts)
    found = [name for name, part in zip(names, parts, strict=True) if (part - shared or part) & set(words(text))]
    exact = [name for name in found if words(name) == words(text)]
    return next(iter(exact or found)) if len(exact or found) == 1 else None


def _equal_values(names: Sequence[str]) -> CompileError:
    return CompileError(f"Slots {' and '.join(names)} have the same value. Teach the task with different values.")


def _template(step: Taken, values: dict[str, str], answers: dict[str, str], taken: Sequence[Taken]) -> str:
    text = step.move.action.text
    same = fold if step.move.action.verb == "select" else str
    names = [name for name, value in values.items() if same(value) == same(text)]
    if len(names) > 1:
        name = step.move.slot if step.move.slot in names else _likest(step.label, names)
        others = {_likest(other.label, names) for other in taken if other.move.action.text == text}
        left = [each for each in names if each not in others]
        if name is None and len(left) != 1:
            raise _equal_values(names)
        names = [name or left[0]]
    names = names or [name for name, answer in answers.items() if answer == text and name.isidentifier()]
    if names:
        return f"{{{names[0]}}}"
    if step.move.action.verb != "type" or REFERENCE.fullmatch(text):
        return escape(text)
    holes = [(*span, name) for name, value in values.items() for span in occurrences(text, value)]
    inner = [name for *_, name in holes]
    if twins := [name for name in inner if list(values.values()).count(values[name]) > 1]:
        raise _equal_values(sorted(set(twins)))
    exact = {other.move.action.text for other in taken}
    if numbers := [name for name in inner if type_of(values[name]) == "number" and values[name] in exact]:
        raise CompileError(f'"{text}" may or may not hold slot {numbers[0]}. Teach the task with another number.')
    return punch(text, holes)


def _check_literal(trace: Trace, step: Taken, template: str, binding: Binding) -> None:
    """Refuse text that would be typed unchanged for every request, though it belongs to this one."""
    rest = REFERENCE.sub("", literal(template)).strip()
    if not rest or step.move.action.verb == "upload":
        return
    said = f'"{step.label}" is given "{step.move.action.text[:80]}"'
    if survivors := slots_in(abstract(rest, binding.values)):
        raise CompileError(
            f"{said}, which holds slot {survivors[0]} in another form. Give that text in the instruction."
        )
    wording = literal(binding.phrasing)
    if fold(rest) in fold(wording):
        return
    if _DATE_OR_TIME.search(rest) and (relative := RELATIVE_TIME.search(wording)):
        raise CompileError(f'{said}, which may stand for "{relative[0]}". Write the date itself in the instruction.')
    invented = set(words(rest)) - set(words(wording)) - FUNCTION_WORDS
    if trace.source == "model" and step.move.action.verb == "type" and invented and not step.move.replayed:
        raise CompileError(f"{said}, which is not in the instruction, so the next request may need other text.")
