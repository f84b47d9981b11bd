"""A repository's work, arranged so that the few pieces most like a new one are found quickly."""

import math
import re
from array import array
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from bot import globs
from bot.overlaps import lines
from bot.overlaps.signals import STALE, Comparison
from bot.overlaps.terms import Facet, Floats, Terms, Vector, bags
from bot.overlaps.work import Work

RECENTLY_MERGED = timedelta(days=14)
SHORTLIST = 20
# A rough and quick stand-in for the full score, to choose the shortlist by.
AGE_DISCOUNT, STALE_DISCOUNT, MERGED_DISCOUNT = 0.055, 0.8, 0.35
_IMPORTANCE = {
    Facet.TOPIC: 1.0,
    Facet.PURPOSE: 0.5,
    Facet.FILES: 1.0,
    Facet.PLACE: 1.0,
    Facet.MENTIONS: 1.0,
    Facet.MARKS: 100.0,  # The same task or lines must never miss the shortlist.
}
_BY_FACET = np.array([_IMPORTANCE.get(facet, 0.0) for facet in Facet])
_WILDCARD = re.compile(r"\{.*\}|\[.*\]|[*?/]")


class Catalogue:
    """Nothing that it answers depends on the order in which work was added."""

    def __init__(self) -> None:
        self._terms = Terms()
        self._slots: dict[str, int] = {}
        self._works: dict[int, Work] = {}
        self._free: list[int] = []
        # By slot, in seconds. Open work merges at infinity, and a free slot at minus that.
        self._opened, self._merged = array("d"), array("d")

    def __len__(self) -> int:
        return len(self._works)

    def add(self, work: Work) -> None:
        if not self._free:
            self._free.append(len(self._opened))
            self._opened.append(0)
            self._merged.append(0)
        slot = self._slots[work.key] = self._free.pop()
        self._terms.add(slot, work)
        self.amend(work)

    def amend(self, work: Work) -> None:
        """Replace it with a version whose terms are the same."""
        slot = self._slots[work.key]
        self._works[slot] = work
        self._opened[slot] = work.opened_at.timestamp()
        self._merged[slot] = work.merged_at.timestamp() if work.merged_at else math.inf

    def get(self, key: str) -> Work | None:
        return self._works[self._slots[key]] if key in self._slots else None

    def remove(self, key: str) -> None:
        slot = self._slots.pop(key)
        self._terms.remove(slot)
        del self._works[slot]
        self._merged[slot] = -math.inf
        self._free.append(slot)

    def rarest(self, facet: Facet, terms: Collection[str]) -> list[str]:
        if len(terms) < 2:
            return list(terms)
        return sorted(terms, key=lambda term: (-self._terms.rarity(facet, term), term))

    def compare(self, work: Work, now: datetime, excluded: Collection[str]) -> list[Comparison]:
        """With the open and recently merged work of other agents that is most like it."""
        vector = self._terms.vector(bags(work))
        own = self._terms.holders(Facet.AGENT, work.agent)
        eligible = np.frombuffer(self._merged) >= (now - RECENTLY_MERGED).timestamp()
        eligible[own] = False
        eligible[[self._slots[key] for key in excluded if key in self._slots]] = False
        slots = self._shortlist(work, vector, np.flatnonzero(eligible))
        if not slots:
            return []

        similarity = self._terms.similarity(vector, slots)
        cosines, places = similarity.cosine.T.tolist(), similarity.containment[Facet.PLACE].tolist()
        comparisons = []
        for slot, cosine, place in zip(slots, cosines, places, strict=True):
            other = self._works[slot]
            paths = self.rarest(Facet.FILES, _shared_paths(work, other))
            rarity, merges = 0.0, 0
            if paths and work.has_code and other.has_code:
                rarity = self._terms.rarity(Facet.FILES, paths[0])
                merges = self._merges_since(slot, paths[0])
            same_lines = lines.shared(work.lines, other.lines)
            comparisons.append(
                Comparison(work, other, cosine, place, paths, rarity, merges, len(own), same_lines)
            )
        return comparisons

    def _merges_since(self, slot: int, path: str) -> int:
        """Of other work into that file, since this work opened."""
        holders = self._terms.holders(Facet.FILES, path)
        times = np.frombuffer(self._merged)[holders[holders != slot]]
        return int(np.count_nonzero((times >= self._opened[slot]) & (times < math.inf)))

    def _shortlist(self, work: Work, vector: Vector, slots: NDArray[np.intp]) -> list[int]:
        coverage = self._terms.coverage(vector, _BY_FACET, len(self._opened))[slots]
        days = abs(np.frombuffer(self._opened)[slots] - work.opened_at.timestamp()) / 86_400
        promise = (
            np.sqrt(coverage)
            - AGE_DISCOUNT * np.log(days + 1 / 24)
            - STALE_DISCOUNT * (days > STALE.days)
        )
        promise -= MERGED_DISCOUNT * (np.frombuffer(self._merged)[slots] < math.inf)
        best = np.flatnonzero(coverage > 0)
        if len(best) > SHORTLIST:
            best = best[promise[best] >= np.partition(promise[best], -SHORTLIST)[-SHORTLIST]]
        chosen = self._ranked(slots[best], promise[best])[:SHORTLIST]
        if work.patterns:
            ranked = self._ranked(slots, promise)
            inside = (slot for slot in ranked if _shared_paths(work, self._works[slot]))
            chosen += [slot for slot in islice(inside, SHORTLIST) if slot not in chosen]
        return chosen

    def _ranked(self, slots: NDArray[np.intp], promise: Floats) -> list[int]:
        """Among equals the earliest comes first, since it is the original."""
        worth = dict(zip(slots.tolist(), promise.tolist(), strict=True))
        return sorted(worth, key=lambda at: (-worth[at], self._opened[at], self._works[at].key))


def _shared_paths(ours: Work, theirs: Work) -> set[str]:
    shared = set(ours.files).intersection(theirs.files)
    for one, other in ((ours, theirs), (theirs, ours)):
        for pattern in one.patterns:
            # Matching is slow, and most paths lack the pattern's longest literal part.
            literal = _literal_part(pattern)
            if likely := [path for path in other.files if literal in path]:
                shared.update(globs.matching(pattern, likely))
    for pattern in theirs.patterns:
        if any(globs.overlap(pattern, each) for each in ours.patterns):
            shared.add(pattern)
    return shared


@lru_cache(maxsize=4_096)
def _literal_part(pattern: str) -> str:
    return max(_WILDCARD.split(pattern), key=len)
