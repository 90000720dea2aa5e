"""Seeded properties of the compiler and the locator, on screens that are made up."""

from dataclasses import dataclass

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from skillstream.errors import CompileError
from skillstream.schemas.action import Action
from skillstream.schemas.locator import Weights
from skillstream.schemas.screen import Element, Request, Screen
from skillstream.schemas.trace import Move, Trace
from skillstream.skills.compiler.compiling import compile_trace
from skillstream.skills.compiler.describing import Clues, describe
from skillstream.skills.compiler.rehearsing import rehearse
from skillstream.skills.screens.locating import Found, locate
from skillstream.skills.screens.view import View
from skillstream.skills.text.forms import forms_of, meaning
from skillstream.skills.text.lists import flatten, unflatten
from skillstream.skills.text.template import abstract, escape, fill, matcher

seeded = settings(
    derandomize=True, deadline=None, max_examples=150, database=None, suppress_health_check=list(HealthCheck)
)
texts = (
    st.lists(st.sampled_from([*"ab {}\\#*|.$1'<张😀", "{x}", "{#}"]), min_size=1, max_size=12)
    .map("".join)
    .filter(str.strip)
)
NAMES = ["Ann Lee", "Ann", "Bo Chen", "Bo Cheng", "Bo Chen Jr", "Eva Novak", "张伟", "O'Brien", "Edit"]
LABELS = ["Name", "First name", "Last name", "Note", "Phone", "Home phone", "Work phone", "City"]
CONTROLS = ["Edit", "Delete", "Archive"]


@dataclass
class Page:
    """Builds a screen. An element's `ref` says what it is, whatever the page then does to it."""

    path: str
    elements: list

    def add(self, role, name="", parent=-1, ref=0, **fields):
        self.elements.append(Element(role, ref or 1000 + len(self.elements), parent, name, **fields))
        return len(self.elements) - 1

    def view(self, **fields):
        return View(Screen(f"http://app.test{self.path}", "App", tuple(self.elements), **fields))


def listing(rows, *, table, ids="id", notice=""):
    """Each row is a name, a note and its controls."""
    page = Page("/", [])
    page.add("heading", "People")
    if notice:
        page.add("text", notice, tone="notice")
    top = page.add("table" if table else "generic")
    for at, (name, note, controls) in enumerate(rows):
        row = page.add("row" if table else "generic", parent=top, kind="div.card")
        for column, text in (("Name", name), ("Note", note)):
            page.add("cell" if table else "text", text, row, column=column * table, kind=f"div.{column.lower()}")
        for control in controls:
            ref = 1 + NAMES.index(name) * 10 + CONTROLS.index(control)
            page.add("button", control, row, ref, id=f"{ids}{at}{control}", kind="button", clickable=True)
    return page


def form(labels, values=None, *, ids="f", heading="Person"):
    page = Page("/people/7/edit", [])
    page.add("heading", heading)
    top = page.add("form")
    for at, label in enumerate(labels):
        value = (values or {}).get(label, "")
        page.add(
            "textbox", label, top, 1 + LABELS.index(label), value=value, id=ids + "abcdefgh"[at], kind="input:text"
        )
    page.add("button", "Save", top, 99, kind="button", clickable=True)
    return page


controls = st.lists(st.sampled_from(CONTROLS), unique=True)
rows = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES), controls), min_size=1, max_size=5)
labels = st.lists(st.sampled_from(LABELS), unique=True, min_size=1)


@seeded
@given(texts, texts, texts)
def test_a_template_gives_back_its_text_and_takes_any_value_as_text(before, value, other):
    text = f"{before} “{value}”"
    template = abstract(text, {"slot": " ".join(value.split())})
    assert fill(escape(text), {}) == text
    assert matcher(template, {"slot": " ".join(value.split())})(text)
    assert matcher(escape(before) + " {slot}", {"slot": other})(f"{before} {other}")


@seeded
@given(
    st.dictionaries(
        st.sampled_from("abc"),
        texts | st.lists(texts, min_size=1) | st.lists(st.fixed_dictionaries({"x": texts, "y": texts}), min_size=1),
    )
)
def test_lists_flatten_and_come_back(values):
    assert unflatten(flatten(values)) == values


@seeded
@given(st.dates(), st.dates(), st.times(), st.times())
def test_a_whole_form_tells_any_two_values_apart(day, other_day, time, other_time):
    for kind, one, other in (("date", str(day), str(other_day)), ("time", f"{time:%H:%M}", f"{other_time:%H:%M}")):
        first, second = forms_of(kind, one), forms_of(kind, other)
        whole = [
            form for form in first if ("YYYY" in form and len(meaning(kind, form)) == 3) or form in ("H:mm", "h:mm A")
        ]
        assert whole and all((first[form] == second[form]) == (one == other) for form in whole)


@seeded
@given(rows, rows, st.booleans(), st.sampled_from(NAMES), st.data())
def test_a_changed_list_yields_the_named_rows_control_or_none(old, new, table, asked, data):
    before = listing(old, table=table).view()
    name, _, offered = data.draw(st.sampled_from(old))
    assume(offered and [row[0] for row in old].count(name) == 1 and all(row[1] != name for row in old))
    control = data.draw(st.sampled_from(offered))
    index = before.by_ref(1 + NAMES.index(name) * 10 + CONTROLS.index(control))
    try:
        locator = describe(before, index, Clues({"who": name}, near=name), Weights())
    except CompileError:
        assume(False)
    assume(name != "Edit")
    after = listing(new, table=table, ids=data.draw(st.sampled_from(["id", "x"]))).view()
    found = locate(locator, after, {"who": asked}, Weights())
    named = [row for row in new if row[0] == asked]
    if len(named) == 1 and control in named[0][2] and table:
        assert isinstance(found, Found)
    if isinstance(found, Found):
        assert after[found.index].ref == 1 + NAMES.index(asked) * 10 + CONTROLS.index(control)
        assert len(named) == 1


@seeded
@given(labels, st.data())
def test_a_changed_form_yields_the_same_field_or_none(old, data):
    label, new = data.draw(st.sampled_from(old)), data.draw(st.lists(st.sampled_from(old), unique=True))
    before, after = form(old).view(), form(new, ids=data.draw(st.sampled_from("fg"))).view()
    locator = describe(before, before.by_ref(1 + LABELS.index(label)), Clues(), Weights())
    found = locate(locator, after, {}, Weights())
    assert isinstance(found, Found) == (label in new)
    assert not isinstance(found, Found) or after[found.index].name == label


@seeded
@given(st.lists(st.sampled_from(NAMES[:-1]), unique=True, min_size=1), labels, st.booleans(), st.data())
def test_a_compiled_trace_replays_on_its_own_screens(names, shown, table, data):
    who, filled = (
        data.draw(st.sampled_from(names)),
        data.draw(st.lists(st.sampled_from(shown), unique=True, min_size=1, max_size=3)),
    )
    typed = {
        label: f"{data.draw(st.sampled_from(['Save', 'x {y}', '$1 =', '伟', 'New']))} {'pqr'[at]}"
        for at, label in enumerate(filled)
    }
    people = [(name, "none", CONTROLS) for name in names]
    views = [listing(people, table=table).view()]
    views += [
        form(shown, dict(list(typed.items())[:count]), heading=who).view(page=1) for count in range(len(typed) + 1)
    ]
    views += [listing(people, table=table, notice=f"Saved {who}.").view(page=2, requests=(Request(True, 200),))]
    steps = [(Action("click"), 1 + NAMES.index(who) * 10)]
    steps += [
        *((Action("type", text), 1 + LABELS.index(label)) for label, text in typed.items()),
        (Action("click"), 99),
    ]
    moves = tuple(
        Move(action, str(at), views[at].by_ref(ref), near=who * (at == 0)) for at, (action, ref) in enumerate(steps)
    )
    instruction = f'For "{who}" set ' + ", ".join(f'{label} to "{text}"' for label, text in typed.items())
    trace = Trace(
        instruction=instruction,
        app="app",
        source="lesson",
        moves=moves,
        last_screen=str(len(moves)),
        time=0,
        zone="UTC",
        locale="",
    )

    def view(digest):
        return views[int(digest)]

    skill = compile_trace(trace, view, Weights())
    assert rehearse(skill, trace, view, Weights()) == ""
    assert len(skill.slots) == len(typed) + 1 and skill.has_postcondition
    assert skill == compile_trace(trace, view, Weights())
    assert not any(text in repr(skill) for text in (*typed.values(), f"'{who}'"))
