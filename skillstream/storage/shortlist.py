"""Ranks one app's skills by how like a request they are. A rank never selects a skill: opposites rank high too."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from skillstream.schemas.skill import Skill
from skillstream.skills.requests.overlap import Overlap
from skillstream.skills.text.template import literal
from skillstream.storage.encoders import Encoder

if TYPE_CHECKING:
    from skillstream.storage.index import VectorIndex

LENGTH = 5
MAX_REQUEST = 1_000
"""Characters of a request that are compared."""
_NEIGHBOURS = 100
"""Wordings that each search gives: enough for a shortlist even if each skill has twenty."""


class Candidate(Struct, frozen=True):
    skill: str
    name: str
    score: float
    """From 0 to 1: the mean of its likeness in meaning and in words, or the latter alone with no encoder."""


class Shortlister:
    def __init__(self, skills: Sequence[Skill], path: Path) -> None:
        self._skills, self._path = skills, path
        self._index: VectorIndex | None = None
        self._building = threading.Lock()

    def shortlist(self, request: str, encoder: Encoder | None) -> list[Candidate]:
        request = request[:MAX_REQUEST]
        searches = [self._overlap.nearest(request)]
        if encoder:
            searches.append(self._vectors(encoder).nearest(request, _NEIGHBOURS))
        owners = self._owners_by_place
        scores: defaultdict[int, float] = defaultdict(float)
        for found in searches:
            nearest = nlargest(_NEIGHBOURS, found, key=found.__getitem__)
            for owner, score in {owner: found[at] for at in reversed(nearest) for owner in owners[at]}.items():
                scores[owner] += max(score, 0) / len(searches)
        best = nlargest(LENGTH, scores, key=scores.__getitem__)
        return [Candidate(self._skills[at].id, self._skills[at].name, round(scores[at], 3)) for at in best]

    @cached_property
    def _owners(self) -> dict[str, list[int]]:
        """Each wording without its slots, and the places of the skills that have it."""
        owners = defaultdict(list)
        for at, skill in enumerate(self._skills):
            for wording in (*skill.phrasings, *skill.hints):
                owners[" ".join(literal(wording).split())].append(at)
        return owners

    @cached_property
    def _owners_by_place(self) -> list[list[int]]:
        return list(self._owners.values())

    @cached_property
    def _overlap(self) -> Overlap:
        return Overlap(list(self._owners))

    def _vectors(self, encoder: Encoder) -> "VectorIndex":
        from skillstream.storage.index import VectorIndex  # imports faiss

        with self._building:
            self._index = self._index or VectorIndex(self._path, encoder, list(self._owners))
        return self._index
