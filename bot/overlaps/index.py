"""The detector: one repository's work in memory, and what in it a new piece repeats."""

import math
from collections.abc import Collection, Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from bot.overlaps import rules
from bot.overlaps.catalogue import Catalogue
from bot.overlaps.signals import WEIGHTS, Comparison, Signals
from bot.overlaps.terms import Facet
from bot.overlaps.threshold import CEILING, FLOOR, Threshold
from bot.overlaps.work import Work

MAX_MATCHES = 5
MAX_EVIDENCE = 5


class Match(Struct, frozen=True):
    key: str
    score: float  # From 0 to 1, and at least a half if it is flagged.
    flagged: bool
    keywords: tuple[str, ...]  # Shared, rarest first; so are the files.
    files: tuple[str, ...]
    tasks: tuple[str, ...]
    lines: int  # How many changed lines they share. Of a large change, only a sample is counted.


class Findings(Struct, frozen=True):
    matches: tuple[Match, ...]  # Best first.
    peak: float  # To be kept as the work's own `peak`.

    @property
    def flagged(self) -> list[Match]:
        return [match for match in self.matches if match.flagged]


class Index:
    """Its answers depend only on the work that it holds, never on the order of loading.

    Keep merged work in it for good: that is what shows which words and files are rare.
    """

    def __init__(self, works: Iterable[Work] = (), weights: Signals = WEIGHTS) -> None:
        self._catalogue, self._threshold, self._weights = Catalogue(), Threshold(), weights
        for work in works:
            self.put(work)

    def put(self, work: Work) -> None:
        self.remove(work.key)
        self._catalogue.add(work)
        self._threshold.add(work)

    def merge(self, key: str, at: datetime) -> None:
        if work := self._catalogue.get(key):
            self._catalogue.amend(replace(work, merged_at=at))

    def remove(self, key: str) -> None:
        """For work that was closed unmerged, or a claim that has ended."""
        if work := self._catalogue.get(key):
            self._catalogue.remove(key)
            self._threshold.remove(work)

    def search(self, work: Work, now: datetime, excluded: Collection[str] = ()) -> Findings:
        """It makes no difference whether `work`, or an older version of it, is in the index."""
        stored = self._catalogue.get(work.key)
        self.remove(work.key)
        try:
            return self._judge(self.compare(work, now, excluded))
        finally:
            if stored:
                self.put(stored)

    def compare(
        self, work: Work, now: datetime, excluded: Collection[str] = ()
    ) -> list[Comparison]:
        """The facts that a search judges, which are also what the weights are fitted on."""
        return self._catalogue.compare(work, now, excluded)

    def _judge(self, pairs: list[Comparison]) -> Findings:
        threshold, works = self._threshold.value(), len(self._catalogue)
        peak, verdicts = FLOOR, []
        for pair in pairs:
            odds, flagged = pair.log_odds(self._weights), False
            if not rules.is_deliberate(pair.ours, pair.theirs):
                if rules.is_plain(pair, works):
                    peak, flagged = CEILING, True
                elif odds > FLOOR and rules.is_credible(pair, works):
                    peak, flagged = max(peak, odds), odds > threshold
            verdicts.append((flagged, (flagged + _logistic(odds - threshold)) / 2, pair))
        verdicts.sort(key=lambda verdict: -verdict[1])
        return Findings(
            tuple(self._match(*verdict) for verdict in verdicts[:MAX_MATCHES]), round(peak, 4)
        )

    def _match(self, flagged: bool, score: float, pair: Comparison) -> Match:
        shared = pair.keywords()
        rarest = self._catalogue.rarest(Facet.WORDS, shared)
        return Match(
            key=pair.theirs.key,
            score=round(score, 6),
            flagged=flagged,
            keywords=tuple(shared[root] for root in rarest[:MAX_EVIDENCE]),
            files=tuple(pair.paths[:MAX_EVIDENCE]),
            tasks=tuple(task for task in pair.ours.tasks if task in pair.theirs.tasks),
            lines=pair.lines.lines,
        )


def _logistic(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
