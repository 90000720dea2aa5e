"""How much wording a request shares with each skill. It needs no encoder, and reads scripts that the encoder cannot."""

import math
from collections import defaultdict
from collections.abc import Sequence

from skillstream.skills.text.tokens import HAN, terms

STEM = 5
"""Letters that are compared, which lets "Erinnerung" meet "erinnere" and "groups" meet "group"."""
MAX_TEXTS = 1_000
"""A term that more texts have tells little about any of them, and would take long to count."""


class Overlap:
    """Cosine similarity over terms weighted by their rarity."""

    def __init__(self, texts: Sequence[str]) -> None:
        each = [_terms(text) for text in texts]
        self._having: defaultdict[str, list[int]] = defaultdict(list)
        for at, found in enumerate(each):
            for term in found:
                self._having[term].append(at)
        self._weights = {term: math.log(1 + len(texts) / len(having)) ** 2 for term, having in self._having.items()}
        self._lengths = [math.sqrt(sum(map(self._weights.__getitem__, found))) for found in each]
        self._unknown = math.log(2) ** 2

    def nearest(self, request: str) -> dict[int, float]:
        """The similarity of each text that shares a term, by its place."""
        asked = _terms(request)
        shared: defaultdict[int, float] = defaultdict(float)
        for term in asked & self._weights.keys():
            for at in self._having[term] if len(self._having[term]) <= MAX_TEXTS else ():
                shared[at] += self._weights[term]
        length = math.sqrt(sum(self._weights.get(term, self._unknown) for term in asked))
        return {at: weight / length / self._lengths[at] for at, weight in shared.items()}


def _terms(text: str) -> set[str]:
    words = terms(text)
    # A German compound ends with what it is a kind of.
    endings = {word[-STEM:] for word in words if len(word) > 2 * STEM}
    return {word[:STEM] for word in words} | endings | {char for char in text if char >= HAN and char.isalpha()}
