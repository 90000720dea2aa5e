"""A scripted model for the phone's tasks. It knows each task's steps and wordings, and never errs."""

import json
import re
from dataclasses import dataclass

from tests.phone.tasks import PhoneTask
from tests.standin.prompt import Prompt
from tests.standin.server import Say, Use, choice
from tests.standin.solver import Plan, act, finish

_WAYS_OUT = ("Wait", "Don’t allow", "Not now")
_MAX_SCROLLS = 6


class _Plan(Plan):
    def long_press(self, label):
        self._note("click", label, "long")

    def press(self, key):
        self._note("press", None, key)


@dataclass
class Script:
    task: PhoneTask

    def values(self, prompt: Prompt) -> dict | None:
        return next((found for each in self.task.wordings if (found := prompt.fit(each)) is not None), None)

    def choose(self, prompt: Prompt):
        """The skill that has one of this task's wordings, whatever its slots are called there."""
        if (values := self.values(prompt)) is None:
            return None
        own = set(map(_bare, self.task.wordings))
        skills = json.loads(re.search(r"<skills>(.*?)</skills>", prompt.texts[0])[1])
        chosen = [skill["id"] for skill in skills if own & set(map(_bare, skill["wordings"]))]
        return choice("full", chosen[0], **values) if chosen else None

    def solve(self, prompt: Prompt):
        if (values := self.values(prompt)) is None:
            return None
        if prompt.is_help:
            return Say(json.dumps({"reason": "I cannot tell.", "element": None}))
        if prompt.is_evaluation:
            done = not any(line.rest.endswith("error") for line in prompt.lines)
            return Say(json.dumps({"reason": "No error shows." if done else "An error shows.", "done": done}))
        for label in _WAYS_OUT:
            if (way_out := prompt.find(label)) is not None:
                return Use("act", act("click", way_out).arguments | {"text": " "})
        self.task.steps(plan := _Plan(), values)
        acts = [use["input"] for use, carried_out in prompt.calls if use["name"] == "act" and carried_out]
        taken = sum(each["verb"] != "scroll" and each["text"] != " " for each in acts)  # a space marks an aside
        if taken >= len(plan.steps):
            return finish(**values)
        step = plan.steps[taken]
        element = step["label"] and _find(prompt, step)
        if step["label"] is None or element is not None:
            return act(step["verb"], element, step["text"])
        if "scrolls" in prompt.screen and len(acts) - taken < _MAX_SCROLLS:
            return act("scroll", None, "down")
        return Use("give_up", {"cause": "not_found", "reason": f"There is no {step['label']}."})


def _bare(wording: str) -> str:
    return re.sub(r"\{.*?\}|\W", "", wording).casefold()


def _find(prompt: Prompt, step: dict) -> int | None:
    label = step["label"]
    if step["verb"] == "read":
        return prompt.find(label, "text") + 1
    controls = (line for line in prompt.lines if line.role not in ("text", "heading", "dialog"))
    return next((line.number for line in controls if label == line.label or f'class="{label}"' in line.rest), None)
