"""Which builds to keep, cancel and start."""

import numpy as np

from bot.queue.planner.beliefs import Run
from bot.queue.planner.sampling import Flags
from bot.queue.planner.search import Search

UPHEAVAL = 0.15  # What a cancellation must gain: each one costs API calls and a runner's warm-up.
YOUNG = 0.4  # In CI runs. An older build has too much to lose by starting again.
# The best of many sets looks better than it is, since it was picked to suit the sampled worlds.
CREDENCE = 0.9
LOYALTY = 1.3  # Over 1, it spares older builds: a slot that is about to be free is little to gain.


class Schedule:
    """The builds that should be running, improved one change at a time."""

    def __init__(self, search: Search, runs: list[Run], slots: int) -> None:
        self.search, self.runs, self.slots = search, list(runs), slots
        self._key = search.beliefs.evidence.situation.memory.newest_build

    def improve(self) -> None:
        self._prune()
        self._fill()
        while len(self.runs) == self.slots and self._swap():
            pass
        if any(run.id is None for run in self.runs):
            self._prune()

    def _worth(self) -> list[float]:
        worth: list[float] = self.search.worth_of_each(self.runs).tolist()
        return worth

    def _prune(self) -> None:
        """Drops builds that are not worth their remaining minutes, but never the only hope."""
        while self.runs:
            worth = [
                w + UPHEAVAL * (run.id is not None)
                for w, run in zip(self._worth(), self.runs, strict=True)
            ]
            place = int(np.argmin(worth))
            only_hope = self.runs[place].can_land and sum(r.can_land for r in self.runs) == 1
            if len(self.runs) <= self.slots and (worth[place] >= 0 or only_hope):
                return
            del self.runs[place]

    def _fill(self) -> None:
        while len(self.runs) < self.slots:
            members, worth = self.search.best(self.runs)
            if worth <= 0 and any(run.can_land for run in self.runs):
                return
            self.runs.append(self._new(members))

    def _swap(self) -> bool:
        """Gives the slot of the least useful or the youngest build to a better one."""
        started = [place for place, run in enumerate(self.runs) if run.id is not None]
        if not started:
            return False
        worth = self._worth()
        left = [min(1, float(run.ends.mean())) for run in self.runs]
        weakest = min(started, key=lambda place: worth[place] / (left[place] + 0.01))
        young = [place for place in started[-1:] if self.runs[place].age < YOUNG]
        best_gain, best = UPHEAVAL, None
        for place in sorted({weakest, *young}):
            others = [*self.runs[:place], *self.runs[place + 1 :]]
            members, new_worth = self.search.best(others)
            # The new build could have this slot anyway, once the old one has ended.
            gain = CREDENCE * new_worth * left[place] ** LOYALTY - worth[place]
            if gain > best_gain and (members != self.runs[place].members).any():
                best_gain, best = gain, (others, members)
        if best:
            self.runs = [*best[0], self._new(best[1])]
        return best is not None

    def _new(self, members: Flags) -> Run:
        self._key += 1
        return self.search.beliefs.imagine(members, self._key)
