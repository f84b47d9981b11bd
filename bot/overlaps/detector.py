"""Decides whether a piece of work repeats another, from the rare words and files they share."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from bot.overlaps.keywords import TITLE_WEIGHT, stem

MAX_MATCHES = 3
MAX_EVIDENCE = 5

WORDS_SHARE = 2 / 3  # Of the score; the files make up the rest.
DRAFT_WORDS_SHARE = 0.8  # When one side has no files yet.
# A perfect likeness in one term says less than in five. This much shared rarity earns half credit.
WORDS_DOUBT, FILES_DOUBT = 0.5, 0.3
# Every other pull request is one more chance of a coincidence, so the bar rises with their number.
FIRST_DAY_THRESHOLD, THRESHOLD_PER_TENFOLD = 0.42, 0.04
# Counted on top of the real ones, so that a few agents on one task do not make its words common.
IMAGINED_PULLS = 30

_REVERT = re.compile(r"\W*(?:\w+(?:\(.*?\))?: *)?revert(?:s|ed|ing)?\b", re.IGNORECASE)
_BUMP = re.compile(
    r"""\b(?:bump|update|upgrade|pin)[sd]?[ ](?:(?:the|dependency|module|\w+[ ]crate)[ ])?
        (?P<package>\S+)[ ](?:\w+[ ]){0,2}?(?:(?:from|to)[ ]\W*v?\d|group\b|digest\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# Files that unrelated changes touch in passing.
_INCIDENTAL = re.compile(
    r"""(?:^|/)(?:
        (?:readme|change(?:log|s)|history|news|release[-_]?notes)(?:[-_][^/]*)?\.(?:md|rst|txt|adoc)$
      | (?:readme|changelog|changes|news|go\.sum|npm-shrinkwrap\.json)$
      | (?:\.changeset|changelog\.d|dist|vendor|node_modules|_*generated_*|__snapshots__)/
    )
    | (?:[.-]lock(?:b|file|\.json|\.ya?ml|\.hcl)?|\.min\.(?:js|css)|\.(?:js|css)\.map|\.snap
      | \.pb\.\w+|_pb2(?:_grpc)?\.pyi?|[._]generated\.\w+)$""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Work:
    number: int
    agent: str
    base: str
    title: str
    keywords: Mapping[str, float]
    files: frozenset[str]
    tasks: frozenset[str]  # The issues that it closes, such as "12".

    @cached_property
    def stems(self) -> dict[str, float]:
        return {stem(word): weight for word, weight in self.keywords.items()}

    @cached_property
    def telling_files(self) -> dict[str, float]:
        return {path: 1.0 for path in self.files if not _INCIDENTAL.search(path)}


@dataclass(frozen=True)
class Match:
    number: int
    score: float  # From 0 to 1, plus 1 for a shared task.
    keywords: tuple[str, ...]  # Shared, rarest first; so are the files.
    files: tuple[str, ...]
    tasks: tuple[str, ...]


def likely_duplicates(work: Work, others: Sequence[Work]) -> list[Match]:
    """The work that `work` probably repeats, best first.

    `others` is the repository's open and recently merged work. It also shows what is rare there.
    """
    others = [other for other in others if other.number != work.number]
    suspects = [other for other in others if _is_suspect(work, other)]
    if not suspects:
        return []
    words = _Usage([each.stems for each in (work, *others)], WORDS_DOUBT)
    files = _Usage([each.files for each in (work, *others)], FILES_DOUBT)
    threshold = FIRST_DAY_THRESHOLD + THRESHOLD_PER_TENFOLD * math.log10(len(others))
    spellings = {stem(word): word for word in work.keywords}
    matches = [
        Match(
            other.number,
            round(score, 3),
            keywords=tuple(spellings[root] for root in words.rarest(work.stems, other.stems)),
            files=files.rarest(work.telling_files, other.telling_files),
            tasks=tuple(sorted(work.tasks & other.tasks)),
        )
        for other in suspects
        if (score := _score(work, other, words, files)) >= threshold
    ]
    return sorted(matches, key=lambda match: (-match.score, match.number))[:MAX_MATCHES]


class _Usage:
    """How widely a repository's work uses each term: a word, or a file."""

    def __init__(self, works: Sequence[Iterable[str]], doubt: float) -> None:
        self._uses = Counter(chain.from_iterable(works))
        self._doubt = doubt
        scale = math.log(len(works) + IMAGINED_PULLS)
        # By the number of uses outside the pair being compared: 1 for none, falling towards 0.
        self._rarity = [1 - math.log(1 + uses) / scale for uses in range(len(works))]

    def likeness(self, ours: Mapping[str, float], theirs: Mapping[str, float]) -> float:
        """The cosine of the two, weighted by rarity, and discounted when it rests on little."""
        if ours.keys().isdisjoint(theirs):
            return 0.0
        left, right = self._weigh(ours, theirs), self._weigh(theirs, ours)
        shared = math.fsum(left[term] * right[term] for term in left.keys() & right.keys())
        cosine = shared / (math.hypot(*left.values()) * math.hypot(*right.values()))
        return cosine * shared / (shared + self._doubt)

    def rarest(self, ours: Mapping[str, float], theirs: Mapping[str, float]) -> tuple[str, ...]:
        shared = sorted(
            ours.keys() & theirs.keys(),
            key=lambda term: (self._uses[term], -ours[term] * theirs[term], term),
        )
        return tuple(shared[:MAX_EVIDENCE])

    def _weigh(self, terms: Mapping[str, float], partner: Mapping[str, float]) -> dict[str, float]:
        return {
            term: weight * self._rarity[self._uses[term] - 1 - (term in partner)]
            for term, weight in terms.items()
        }


def _score(work: Work, other: Work, words: _Usage, files: _Usage) -> float:
    in_words = words.likeness(work.stems, other.stems)
    if work.files and other.files:
        in_files = files.likeness(work.telling_files, other.telling_files)
        likeness = WORDS_SHARE * in_words + (1 - WORDS_SHARE) * in_files
    else:
        likeness = DRAFT_WORDS_SHARE * in_words
    return likeness + bool(work.tasks & other.tasks)


def _is_suspect(work: Work, other: Work) -> bool:
    # Another base rules out backports, and stacks too: the upper one's base is the lower's branch.
    if work.agent == other.agent or work.base != other.base:
        return False
    related = bool(work.tasks & other.tasks) or (
        _share_a_subject(work, other) and not _bump_different_packages(work, other)
    )
    return related and not (_REVERT.match(work.title) or _REVERT.match(other.title))


def _share_a_subject(work: Work, other: Work) -> bool:
    """One word in common is chance, unless it is all that both titles say."""
    shared = work.stems.keys() & other.stems.keys()
    if len(shared) == 1:
        return _title_stems(work) == shared == _title_stems(other)
    return bool(shared)


def _title_stems(work: Work) -> set[str]:
    return {root for root, weight in work.stems.items() if weight == TITLE_WEIGHT}


def _bump_different_packages(work: Work, other: Work) -> bool:
    if (ours := _BUMP.search(work.title)) and (theirs := _BUMP.search(other.title)):
        return ours["package"].strip("`").lower() != theirs["package"].strip("`").lower()
    return False
