"""Knows how one kind of task is done, and works out each reply from the prompt. It keeps no state of its own."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.standin.prompt import Prompt
from tests.standin.server import Say, Use


@dataclass
class Plan:
    """Takes the same steps as a lesson, and only notes them."""

    steps: list[dict] = field(default_factory=list)

    def _note(self, verb, label=None, text="", **where):
        self.steps.append({"verb": verb, "label": label, "text": text, "where": where})

    def click(self, label, **where):
        self._note("click", label, **where)

    def type(self, label, text, **where):
        self._note("type", label, text, **where)

    def select(self, label, option, **where):
        self._note("select", label, option, **where)

    def check(self, label, on=True, **where):
        self._note("check", label, "on" if on else "off", **where)

    def read(self, label, **where):
        self._note("read", label, "answer", **where)

    def back(self):
        self._note("back")


def act(verb, element=None, text="", changes_data=False):
    return Use("act", {"verb": verb, "element": element, "text": text, "slot": "", "changes_data": changes_data})


def finish(**slots):
    return Use("finish", {"slots": [{"name": name, "value": value} for name, value in slots.items()]})


@dataclass
class Solver:
    template: str
    steps: Callable[[Plan, dict], None]
    evidence: str | None = None
    """What the last screen must show for the evaluator to pass a run. None: that it has no error on it."""

    def __call__(self, prompt: Prompt):
        if (values := prompt.fit(self.template)) is None:
            return None
        if prompt.is_help:
            return Say(json.dumps({"reason": "I cannot tell.", "element": None}))
        if prompt.is_evaluation:
            shown = [line.label for line in prompt.lines if not line.rest.endswith("error")]
            done = len(shown) == len(prompt.lines) and (self.evidence or "").format_map(values) in " ".join(shown)
            return Say(json.dumps({"reason": f"The screen {'shows' if done else 'lacks'} it.", "done": done}))
        plan = Plan()
        self.steps(plan, values)
        taken = sum(use["name"] == "act" and carried_out for use, carried_out in prompt.calls)
        if taken >= len(plan.steps):
            return finish(**values)
        step = plan.steps[taken]
        element = step["label"] and prompt.find(step["label"], **step["where"])
        if step["label"] and element is None:
            return Use("give_up", {"cause": "not_found", "reason": f"There is no {step['label']}."})
        return act(step["verb"], element, step["text"])
