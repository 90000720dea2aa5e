"""Needs the sentence-transformers extra, so pytest collects this file only when it is named."""

import pytest

from skillstream.schemas.settings import MatchSettings
from skillstream.storage.encoders import load_encoder
from skillstream.storage.matcher import Matcher
from tests.skills.made import APP, WEDNESDAY, skill

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@pytest.mark.parametrize(("request_", "nearest"), [("给客户发账单", "invoice"), ("Lösche den Benutzer", "user")])
def test_a_named_model_shortlists_across_languages(home, request_, nearest):
    load_encoder(MULTILINGUAL, download=True, seconds=None)
    matcher = Matcher(home, MatchSettings(MULTILINGUAL))
    matcher.use([skill("send the customer an invoice", id="invoice"), skill("delete the user", id="user")])
    found = matcher.match(request_, APP, WEDNESDAY, "download")
    assert (found.verdict, found.shortlist[0].skill) == ("none", nearest)
