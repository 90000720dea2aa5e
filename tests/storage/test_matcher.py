"""The search by meaning, with the real default encoder, which the first run downloads."""

import os
import socket
import subprocess
import sys

import pytest

from skillstream.schemas.settings import MatchSettings
from skillstream.storage.encoders import load_encoder
from skillstream.storage.index import VectorIndex
from skillstream.storage.matcher import Matcher
from tests.skills.made import APP, WEDNESDAY, skill

SKILLS = [
    skill("set an alarm for {time}", id="alarm"),
    skill("turn wifi on", id="wifi"),
    skill("send an invoice to {name}", id="invoice", hints=("Rechnung schicken",)),
    skill("wake me up", id="elsewhere", app="phone"),
]


@pytest.fixture(scope="module")
def encoder():
    return load_encoder("", download=True, seconds=None)


@pytest.fixture
def explain(home, encoder):
    def explain(request, search="download", name=""):
        matcher = Matcher(home, MatchSettings(name))
        matcher.use(SKILLS)
        return matcher.match(request, APP, WEDNESDAY, search)

    return explain


def test_a_paraphrase_with_no_word_in_common_is_shortlisted_among_the_apps_skills(explain):
    found = explain("wake me up")
    assert ([each.skill for each in found.shortlist], found.considered, found.filtered) == (["alarm"], 3, 1)
    assert explain("wake me up", "words").shortlist == ()


def test_an_opposite_or_a_hint_is_only_ever_partial(explain):
    found = [explain(request) for request in ("turn wifi off", "Rechnung schicken")]
    assert [(each.verdict, each.skill) for each in found] == [("partial", "wifi"), ("partial", "invoice")]


def test_an_unrelated_request_has_no_shortlist(explain):
    assert explain("who painted the Mona Lisa").shortlist == ()


def test_an_encoder_that_cannot_be_loaded_leaves_the_words(explain, tmp_path):
    found = explain("invoice Ann", name=str(tmp_path))
    assert found.shortlist[0].skill == "invoice"
    assert "cannot be loaded" in found.reason


def test_the_index_encodes_only_what_its_file_lacks(tmp_path, encoder):
    path, encoded = tmp_path / "index" / "app.faiss", []

    def nearest(*texts):
        encoded.clear()
        index = VectorIndex(path, lambda batch: encoded.extend(batch) or encoder(batch), texts)
        return [texts[at] for at in index.nearest("kitten", 5)], set(encoded) & set(texts)

    assert nearest("bank", "cat") == (["cat", "bank"], {"bank", "cat"})
    assert nearest("cat", "tax") == (["cat", "tax"], {"tax"})
    path.write_bytes(path.read_bytes()[:-100])
    assert nearest("cat", "tax") == (["cat", "tax"], {"cat", "tax"})


def in_a_new_process(home, hub, request, search, skills="SKILLS"):
    """With an empty model cache. Gives the reason, and the heavy libraries that were imported."""
    program = f"""
import sys, pathlib
from skillstream.schemas.settings import MatchSettings
from skillstream.storage.matcher import Matcher
from tests.skills.made import APP, WEDNESDAY, skill
SKILLS = [skill("send an invoice to {{name}}")]
matcher = Matcher(pathlib.Path({str(home)!r}), MatchSettings())
matcher.use({skills})
print(matcher.match({request!r}, APP, WEDNESDAY, {search!r}).reason)
print(*sorted({{"faiss", "numpy", "onnxruntime", "huggingface_hub"}} & set(sys.modules)))
"""
    ours = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    ours |= {"HF_HUB_CACHE": str(home / "hub"), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
    return subprocess.run([sys.executable, "-c", program], env=ours, capture_output=True, text=True, check=True).stdout


@pytest.fixture
def hub():
    """An address that refuses every connection."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused


@pytest.mark.parametrize(
    "case", [("send an invoice to Ann", "download"), ("invoice Ann", "words"), ("invoice Ann", "download", "[]")]
)
def test_no_vector_library_is_imported_unless_a_search_needs_it(home, hub, case):
    assert in_a_new_process(home, hub, *case).split("\n")[1] == ""


@pytest.mark.parametrize(("search", "said"), [("download", "refused"), ("local", "has not been downloaded")])
def test_with_no_encoder_to_be_had_the_reason_says_so(home, hub, search, said):
    printed = in_a_new_process(home, hub, "invoice Ann", search)
    assert said in printed
    assert "by their words alone" in printed
