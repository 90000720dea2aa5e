"""The limits within which a model may choose the element of one step."""

from skillstream.schemas.skill import Step
from skillstream.schemas.slot import Values
from skillstream.skills.screens.labels import suits
from skillstream.skills.screens.locating import in_rows
from skillstream.skills.screens.view import View, takes_secret
from skillstream.skills.text.secrets import REFERENCE
from skillstream.skills.text.template import fill
from skillstream.skills.text.vocabulary import CHANGES_DATA, are_synonyms, plain


def step_in_words(step: Step, values: Values) -> str:
    assert step.locator
    label, text = fill(step.locator.label, values), fill(step.action.text, values)
    near = "".join(f' near "{fill(near.text, values)}"' for near in step.locator.near)
    return f'{step.action.verb} the {step.locator.role} "{label}"{near}' + f', with "{text}"' * bool(text)


def may_stand_in(step: Step, view: View, index: int, values: Values) -> bool:
    """Whether the element could be the step's own under another name, whatever the model says."""
    locator, action = step.locator, step.action
    assert locator
    old, new = plain(fill(locator.label, values)), plain(view.label(index))
    if not suits(view, index, action.verb) or not in_rows(locator, view, values, [index]) or new in locator.unlike:
        return False
    if action.verb == "read_table" or locator.nth is not None:
        return False
    if REFERENCE.search(fill(action.text, values)) and not takes_secret(view, index):
        return False
    does, did = CHANGES_DATA.search(new), CHANGES_DATA.search(old)
    return view.is_input(index) or not does or bool(did and (does[0] == did[0] or are_synonyms(does[0], did[0])))
