"""How high a score must be to stand out in its own repository."""

import math
from array import array
from bisect import bisect_left
from datetime import datetime

import numpy as np

from bot.overlaps.work import Work

FLAGGED_SHARE = 0.02
WINDOW = 2_000
# In log-odds. A repository with no duplicates is not flagged to fill the share, and one that is
# full of them is not held to it.
FLOOR, CEILING = -1.5, 1.0


class Threshold:
    """The score that only FLAGGED_SHARE of the latest work reached."""

    def __init__(self) -> None:
        self._order: list[tuple[datetime, str]] = []
        self._peaks = array("d")

    def add(self, work: Work) -> None:
        if work.peak is not None:
            place = bisect_left(self._order, (work.opened_at, work.key))
            self._order.insert(place, (work.opened_at, work.key))
            self._peaks.insert(place, work.peak)

    def remove(self, work: Work) -> None:
        if work.peak is not None:
            place = bisect_left(self._order, (work.opened_at, work.key))
            del self._order[place], self._peaks[place]

    def value(self) -> float:
        # A new score beats the kth highest of n with a chance of k in n + 1.
        peaks = self._peaks[-WINDOW:]
        rank = math.floor(FLAGGED_SHARE * (len(peaks) + 1))
        learned = float(np.partition(peaks, -rank)[-rank]) if rank else CEILING
        return min(max(learned, FLOOR), CEILING)
