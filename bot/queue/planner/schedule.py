"""Which builds to land, keep, cancel and start."""

from dataclasses import replace

import numpy as np

from bot.queue.planner.beliefs import Run
from bot.queue.planner.forecast import Forecast, Stakes
from bot.queue.planner.model import Build
from bot.queue.planner.sampling import WORLDS, Flags
from bot.queue.planner.search import Search

UPHEAVAL = 0.15  # What a cancellation must gain: each one costs API calls and a runner's warm-up.
LONGEST_HOLD = 0.6  # In CI runs.
HOLD_MARGIN = 0.1
YOUNG = 0.3  # In CI runs. An older build has too much to lose by starting again.
URGENCY = 1.0


def hold(stakes: Stakes, passed: Build, runs: list[Run]) -> Run | None:
    """The passed build as one that ends later, if it should wait for one that it would spoil."""
    beliefs = stakes.beliefs
    members = beliefs.flags(beliefs.evidence.unlanded(passed))
    always = np.ones(WORLDS, dtype=bool)
    at_once = Run(members, always, always, np.zeros(WORLDS, dtype=np.float32), can_land=True)
    waits = [
        replace(at_once, ends=run.ends + 1e-3)
        for run in runs
        if run.can_land and (members & ~run.members).any() and run.ends.mean() < LONGEST_HOLD
    ]
    if not waits:
        return None

    def saving(option: Run) -> float:
        margin = 0 if option is at_once else HOLD_MARGIN * float(members @ stakes.weights)
        return Forecast(stakes, [*runs, option]).saving() - margin

    best = max([at_once, *waits], key=saving)
    return None if best is at_once else best


class Schedule:
    """The builds that should be running, improved one change at a time."""

    def __init__(self, search: Search, runs: list[Run], held: Run | None, slots: int) -> None:
        self.search, self.runs, self.slots = search, list(runs), slots
        self._held = [held] if held else []
        self._key = search.beliefs.evidence.situation.memory.newest_build

    def improve(self) -> None:
        self._prune()
        self._fill()
        while len(self.runs) == self.slots and self._swap():
            pass
        if any(run.id is None for run in self.runs):
            self._prune()

    def _worth(self) -> list[float]:
        worth: list[float] = self.search.worth_of_each([*self.runs, *self._held]).tolist()
        return worth[: len(self.runs)]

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
            members, worth = self.search.best([*self.runs, *self._held])
            if worth <= 0 and any(run.can_land for run in [*self.runs, *self._held]):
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
            members, new_worth = self.search.best([*others, *self._held])
            # The new build could have this slot anyway, once the old one has ended.
            gain = new_worth * min(1, left[place] * URGENCY) - worth[place]
            if gain > best_gain and (members != self.runs[place].members).any():
                best_gain, best = gain, (others, members)
        if best:
            self.runs = [*best[0], self._new(best[1])]
        return best is not None

    def _new(self, members: Flags) -> Run:
        self._key += 1
        return self.search.beliefs.imagine(members, self._key)
