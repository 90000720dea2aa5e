"""Answers the call that matches a doubtful request to a skill."""

import json
import re
from dataclasses import dataclass

from tests.standin.server import choice


@dataclass
class Chooser:
    """Knows that requests worded as `template` ask for the skill that has `wording`."""

    template: str
    wording: str
    verdict: str = "full"

    def __call__(self, prompt):
        found = prompt.fit(self.template)
        skills = json.loads(re.search(r"<skills>(.*?)</skills>", prompt.texts[0])[1])
        chosen = [skill["id"] for skill in skills if self.wording in skill["wordings"]]
        return choice(self.verdict, chosen[0], **found) if chosen and found is not None else None
