"""Each piece of work as bags of weighted terms, and how rare each term is in its repository."""

import math
from array import array
from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bot.overlaps import paths
from bot.overlaps.keywords import TITLE_WEIGHT, stem
from bot.overlaps.work import Work

Floats = NDArray[np.float64]
Integers = NDArray[np.intc]

# Counted on top of the real ones, so that a few agents on one task do not make its words common.
IMAGINED_WORKS = 30
MAX_PATH_WORDS = 100
NAME_WEIGHT = 0.5
INDEXED_LINES = 16  # Twins are all but sure to share one of their lowest hashes.


class Facet(IntEnum):
    WORDS = 0
    TOPIC = 1  # Its words and its files' names, since one may say what the other only touches.
    PURPOSE = 2  # Its words that are not in its paths: what it does, rather than where.
    FILES = 3
    PLACE = 4  # The words in its paths.
    MENTIONS = 5
    MARKS = 6  # Its tasks and a few of its lines.
    AGENT = 7
    TITLE = 8


class Vector(NamedTuple):
    terms: Integers
    facets: Integers
    weights: Floats


class Similarity(NamedTuple):
    """A row for each facet, and a column for each piece of work."""

    cosine: Floats
    containment: Floats  # How much of the smaller is in the larger.


def bags(work: Work) -> list[dict[str, float]]:
    """One for each facet, in order."""
    words = {stem(word): weight for word, weight in work.keywords}
    readings = list(map(paths.read, work.files))
    names = dict.fromkeys(chain.from_iterable(each.name for each in readings))
    place = dict.fromkeys(chain.from_iterable(each.place for each in readings))
    named = {name: words.get(name, 0) + NAME_WEIGHT for name in islice(names, MAX_PATH_WORDS)}
    return [
        words,
        words | named,
        {word: weight for word, weight in words.items() if word not in place},
        {path: each.weight for path, each in zip(work.files, readings, strict=True)},
        dict.fromkeys(islice(place, MAX_PATH_WORDS), 1.0),
        dict.fromkeys(work.mentions, 1.0),
        dict.fromkeys([*work.tasks, *(f"+{line}" for line in work.lines[:INDEXED_LINES])], 1.0),
        {work.agent: 1.0} if work.agent else {},
        {word: weight for word, weight in words.items() if weight == TITLE_WEIGHT},
    ]


class Terms:
    """An inverted index. It knows each piece of work by a small number, its slot."""

    def __init__(self) -> None:
        self._ids: list[dict[str, int]] = [{} for _ in Facet]
        self._holders = [array("i")]  # By term. Term 0 stands for any that nobody has used.
        self._uses = array("i", [0])
        self._vectors: dict[int, Vector] = {}

    def add(self, slot: int, work: Work) -> None:
        held = bags(work)
        for ids, bag in zip(self._ids, held, strict=True):
            for term in bag:
                if term not in ids:
                    ids[term] = len(self._holders)
                    self._holders.append(array("i"))
                    self._uses.append(0)
                self._holders[ids[term]].append(slot)
                self._uses[ids[term]] += 1
        self._vectors[slot] = self.vector(held)

    def remove(self, slot: int) -> None:
        for term in self._vectors.pop(slot).terms.tolist():
            self._holders[term].remove(slot)
            self._uses[term] -= 1

    def vector(self, held: list[dict[str, float]]) -> Vector:
        terms = [ids.get(term, 0) for ids, bag in zip(self._ids, held, strict=True) for term in bag]
        return Vector(
            np.array(terms, np.intc),
            np.arange(len(held), dtype=np.intc).repeat([len(bag) for bag in held]),
            np.array([weight for bag in held for weight in bag.values()], float),
        )

    def holders(self, facet: Facet, term: str) -> Integers:
        return np.array(self._holders[self._ids[facet].get(term, 0)], np.intc)

    def rarity(self, facet: Facet, term: str) -> float:
        return self._scale() - math.log1p(self._uses[self._ids[facet].get(term, 0)])

    def coverage(self, ours: Vector, importance: Floats, slots: int) -> Floats:
        """For each slot, the share of our terms that it has, summed over the facets."""
        mass = self._weighted(ours) ** 2
        shares = importance[ours.facets] * mass / np.bincount(ours.facets, mass)[ours.facets]
        holders = [self._holders[term] for term in ours.terms[shares > 0].tolist()]
        each = shares[shares > 0].repeat([len(held) for held in holders])
        return np.bincount(np.frombuffer(b"".join(holders), np.intc), each, slots).astype(float)

    def similarity(self, ours: Vector, slots: list[int]) -> Similarity:
        vectors = [self._vectors[slot] for slot in slots]
        theirs = Vector(*map(np.concatenate, zip(*vectors, strict=True)))
        left, right = self._weighted(ours), self._weighted(theirs)
        by_term = np.zeros(len(self._uses))
        by_term[ours.terms] = left
        products = right * by_term[theirs.terms]

        columns = np.arange(len(slots)).repeat([len(vector.terms) for vector in vectors])
        cells, shape = theirs.facets * len(slots) + columns, (len(Facet), len(slots))
        dots = np.bincount(cells, products, math.prod(shape)).reshape(shape)
        their_mass = np.bincount(cells, right**2, math.prod(shape)).reshape(shape).clip(min=1e-9)
        our_mass = np.bincount(ours.facets, left**2, len(Facet))[:, None].clip(min=1e-9)
        return Similarity(
            dots / np.sqrt(our_mass * their_mass), dots / np.minimum(our_mass, their_mass)
        )

    def _weighted(self, vector: Vector) -> Floats:
        uses = np.frombuffer(self._uses, np.intc)[vector.terms]
        return vector.weights * (self._scale() - np.log1p(uses))

    def _scale(self) -> float:
        return math.log(len(self._vectors) + IMAGINED_WORKS)
