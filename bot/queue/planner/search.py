"""Finding the set of pull requests that is most worth building next."""

from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from bot.queue.planner.beliefs import Run
from bot.queue.planner.evidence import FAILURES_WEIGHED
from bot.queue.planner.forecast import Forecast, Stakes
from bot.queue.planner.sampling import Flags, Numbers

CI_PRICE = 0.4  # A whole build must save this much waiting, or its minutes are better not spent.
VERDICT = 0.3  # The worth of trying a suspect alone, so that its author hears, for its weight.
# Only an ejection retires a suspect's failures, and too many would push out the older ones.
CLOSURE = 1.5  # The worth of a verdict in bits, once there is no room for more failures.
# These bound the time of a decision.
STACKS_TRIED = 2
CHANGES_TRIED = 40
CLIMBERS = 3
REFINEMENTS = 8
_SIZES = np.unique(np.geomspace(1, 400, 36).round().astype(int))


class Choice(NamedTuple):
    members: Flags
    worth: float  # Less the price of its CI time.


class Search:
    def __init__(self, stakes: Stakes, on_trial: Collection[int]) -> None:
        self.stakes, self.beliefs = stakes, stakes.beliefs
        beliefs = self.beliefs
        crowding = (len(beliefs.evidence.failures) / FAILURES_WEIGHED) ** 2
        verdicts = VERDICT * stakes.weights + CLOSURE * crowding * stakes.worth_of_a_bit
        self._verdicts = verdicts * beliefs.flags(on_trial)
        self._conflicts = np.zeros((len(beliefs.pulls),) * 2, dtype=bool)
        for pull in beliefs.evidence.pulls.values():
            if pull.conflicts:
                others = beliefs.flags(beliefs.place.keys() & pull.conflicts)
                self._conflicts[beliefs.place[pull.id]] = others
        self._conflicts |= self._conflicts.T
        self._has_conflicts = self._conflicts.sum(axis=1) > 0

    def worth_of_each(self, runs: Sequence[Run]) -> Numbers:
        """What each build is worth beside the others, less the price of finishing it."""
        worth = Forecast(self.stakes, runs).worth_of_each()
        verdicts = self._verdict(np.array([run.members for run in runs]))
        worth += verdicts - CI_PRICE * np.array([run.ends.mean() for run in runs])
        return worth

    def best(self, runs: Sequence[Run]) -> Choice:
        """The best build to add to these. The best few openings are improved step by step."""
        forecast = Forecast(self.stakes, runs)
        untried = np.ones_like(self.stakes.ready)
        for run in runs:
            if run.members.sum() == 1:
                untried &= ~run.members

        def best_of_each(groups: list[Flags]) -> list[Choice]:
            """All groups are weighed in one go, which costs little more than one of them."""
            sets = np.concatenate(groups)
            worth, chance = forecast.worth_of_adding(sets)
            length = chance + (1 - chance) * self.beliefs.habits.failure_share
            worth += self._verdict(sets) * (sets @ untried) - CI_PRICE * length
            bounds = pairwise(accumulate(map(len, groups), initial=0))
            places = [start + worth[start:end].argmax() for start, end in bounds]
            return [Choice(sets[place], float(worth[place])) for place in places]

        openings = best_of_each([group for group in self._openings(runs) if len(group)])
        distinct = {choice.members.tobytes(): choice for choice in openings}.values()
        climbing = nlargest(CLIMBERS, distinct, key=attrgetter("worth"))
        found = list(climbing)
        for _ in range(REFINEMENTS):
            steps = best_of_each([self._changes(choice.members) for choice in climbing])
            pairs = zip(climbing, steps, strict=True)
            climbing = [after for before, after in pairs if after.worth > before.worth + 1e-3]
            if not climbing:
                break
            found += climbing
        return max(found, key=attrgetter("worth"))

    def _verdict(self, sets: Flags) -> Numbers:
        verdicts: Numbers = (sets @ self._verdicts) * (sets.sum(axis=1) == 1)
        return verdicts

    def _openings(self, runs: Sequence[Run]) -> Iterator[Flags]:
        """Sets grown from nothing, beside the running builds, and on top of the best of them."""
        ready, weights = self.stakes.ready, self.stakes.weights
        nobody, risk = np.zeros_like(ready), self.beliefs.bad.mean(axis=1)
        yield self._grown(nobody, ready, risk)
        if runs:
            busy = np.any([run.members for run in runs], axis=0)
            yield self._grown(nobody, ready & ~busy, risk)
        stacks = [run for run in runs if run.can_land and run.sound.any()]
        stacks.sort(key=lambda run: -(run.members @ weights) * run.passes.mean())
        for run in stacks[:STACKS_TRIED]:
            risk_if_sound = self.beliefs.bad[:, run.sound].mean(axis=1)
            yield np.vstack([run.members, self._grown(run.members, ready, risk_if_sound)])
        suspects = np.argsort(-self._verdicts, kind="stable")[:CHANGES_TRIED]
        yield suspects[self._verdicts[suspects] > 0, None] == np.arange(len(ready))

    def _grown(self, seed: Flags, allowed: Flags, risk: Numbers) -> Flags:
        """The seed with ever more of the others, those with least risk for their weight first."""
        others = (allowed & ~seed & ~self._barred(seed)).nonzero()[0]
        cost = -np.log(1.001 - risk[others].clip(0.002)) / self.stakes.weights[others]
        others = others[cost.argsort(kind="stable")]
        rivals, barred = others[self._has_conflicts[others]], np.zeros_like(seed)
        while len(rivals):
            barred |= self._conflicts[rivals[0]]
            rivals = rivals[1:][~barred[rivals[1:]]]
        others = others[~barred[others]]
        rank = np.full(len(seed), np.inf)
        rank[others] = np.arange(len(others))
        sizes = _SIZES[: _SIZES.searchsorted(len(others)) + bool(len(others))]
        return seed | (rank < sizes[:, None])

    def _barred(self, members: Flags) -> Flags:
        barred: Flags = np.logical_or.reduce(self._conflicts[members & self._has_conflicts])
        return barred

    def _changes(self, members: Flags) -> Flags:
        """The set itself, and the sets with one pull request more or fewer."""
        allowed = self.stakes.ready & ~self._barred(members)
        places = allowed.nonzero()[0]
        places = places[np.argsort(-self.stakes.weights[places], kind="stable")[:CHANGES_TRIED]]
        sets = np.vstack([members, members ^ (places[:, None] == np.arange(len(members)))])
        return sets[sets.any(axis=1)]
