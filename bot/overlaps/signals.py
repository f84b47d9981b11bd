"""What is measured of a pair, and what each measure is worth."""

import math
from datetime import timedelta
from operator import mul
from typing import NamedTuple

from bot.overlaps import lines
from bot.overlaps.keywords import stem
from bot.overlaps.terms import Facet
from bot.overlaps.work import Work

STALE = timedelta(days=90)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)


class Signals(NamedTuple):
    topic: float  # These four are likenesses from 0 to 1. `Facet` says of what.
    purpose: float
    files: float
    place: float
    same_issue: float
    file_rarity: float
    overtaken: float  # Other work has merged into that file since, so theirs may be dead.
    days_apart: float
    stale: float
    merged: float
    experience: float
    constant: float


# In log-odds. `python -m benchmarks.fit_overlaps` fits them.
WEIGHTS = Signals(
    topic=2.55,
    purpose=1.96,
    files=2.54,
    place=1.58,
    same_issue=2.49,
    file_rarity=0.31,
    overtaken=-1.03,
    days_apart=-0.38,
    stale=-4.68,
    merged=-2.24,
    experience=-0.15,
    constant=-8.4,
)
# Set by reason, since the labelled data has no diffs: the same lines count like the same words.
LINES_WEIGHT = 5.0


class Comparison(NamedTuple):
    """The facts about two pieces of work, as `ours` sees them."""

    ours: Work
    theirs: Work
    cosine: list[float]  # By facet.
    place: float
    paths: list[str]  # Those that both touch, rarest first.
    rarity: float  # Of the first of them.
    merges_since: int  # Into that file, since theirs opened.
    experience: int  # How much other work our agent has done.
    lines: lines.Shared

    @property
    def both_have_code(self) -> bool:
        return self.ours.has_code and self.theirs.has_code

    @property
    def apart(self) -> timedelta:
        return abs(self.ours.opened_at - self.theirs.opened_at)

    def keywords(self) -> dict[str, str]:
        """The shared stems, each with our spelling."""
        theirs = {stem(word) for word, _ in self.theirs.keywords}
        return {root: word for word, _ in self.ours.keywords if (root := stem(word)) in theirs}

    def signals(self) -> Signals:
        topic, files, place = self.cosine[Facet.TOPIC], self.cosine[Facet.FILES], self.place
        purpose = self.cosine[Facet.PURPOSE]
        if not self.both_have_code:  # Words and patterns stand in for the files to come.
            purpose = self.cosine[Facet.WORDS]
            topic, files = max(topic, purpose), purpose**2
            place = max(purpose, bool(self.paths))
        apart = self.apart
        return Signals(
            topic=math.sqrt(topic),
            purpose=math.sqrt(purpose),
            files=math.sqrt(files),
            place=min(place, 1),
            same_issue=self.cosine[Facet.MENTIONS] > 0,
            file_rarity=self.rarity,
            overtaken=math.log1p(self.merges_since),
            days_apart=math.log((apart + HOUR) / DAY),
            stale=apart > STALE,
            merged=self.theirs.merged_at is not None,
            experience=math.log1p(self.experience),
            constant=1,
        )

    def log_odds(self, weights: Signals) -> float:
        return sum(map(mul, weights, self.signals())) + LINES_WEIGHT * self.lines.share
