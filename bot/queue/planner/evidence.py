"""What the finished builds say: the faults that are still possible, and what each would explain."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log2
from typing import NamedTuple

from bot.queue.planner.learning import Habits
from bot.queue.planner.model import Build, Members, Pull, Situation

FAILURES_WEIGHED = 48  # The newest ones. This bounds the time of a decision.
CAUTION = 1.1  # A search finds the sets that look safest, and so meets more risk than it expects.
CLASH_SHARE = 0.25  # Of the bad pull requests, those that are bad only beside another.
CLASH_REACH = 8  # Clashes are mostly between changes written at about the same time.
NEIGHBOUR_FACTOR = 3  # How much likelier a clash is between two that change the same file.
DOUBT_AFTER_PASS = 0.03  # The share of its risk that is left: distant clashes, a changed world.
# Each doubling of a pull request's size, or of its lag, from the usual one moves its risk a little.
USUAL_LINES, USUAL_BEHIND, RISK_PER_DOUBLING = 100, 10, 1.1


class Fault(NamedTuple):
    """A reason for every build that holds both pull requests to fail. They may be the same one."""

    first: int
    second: int
    chance: float  # Before any failure is weighed.
    explains: int  # A bit for each failure that it would have caused.


class Evidence:
    def __init__(self, situation: Situation) -> None:
        self.situation = situation
        self.habits = Habits.of(situation.memory)
        self.pulls = {pull.id: pull for pull in situation.pulls}
        self.ready = {pull.id for pull in situation.pulls if pull.may_land}
        self.landed = {landing.pull: place for place, landing in enumerate(situation.landed)}
        builds = sorted(situation.builds, key=lambda build: build.id)
        self.running = [build for build in builds if build.passed is None]
        self.passes = [build for build in builds if build.passed]
        ejected = set(situation.memory.ejected) - self.pulls.keys()
        self.failures = [
            build
            for build in builds
            if build.passed is False and build.id > situation.memory.excused
            if self.unlanded(build) and ejected.isdisjoint(build.members)
        ][-FAILURES_WEIGHED:]
        # They hold a pull request that has been ejected.
        self.doomed = [build for build in self.running if not ejected.isdisjoint(build.members)]

    def unlanded(self, build: Build) -> list[int]:
        return [pull for pull in build.members if pull not in self.landed]

    def can_land(self, build: Build) -> bool:
        """Whether it may land, if it passes."""
        pulls = self.unlanded(build)
        return build.landable and bool(pulls) and self.ready.issuperset(pulls)

    def tree(self, build: Build) -> set[int]:
        """The pull requests that a build tested, with those that had already landed."""
        landed = self.situation.landed
        count = bisect_right(landed, build.started_at, key=lambda landing: landing.at)
        for tip in self.situation.memory.tips:
            if tip.after >= build.id:
                count = min(count, self.landed.get(tip.first_pull, count))
        return {*build.members, *(landing.pull for landing in landed[:count])}

    def in_landing_order(self, pulls: Sequence[int]) -> Members:
        def rank(id: int) -> tuple[int, float, int]:
            return -self.pulls[id].priority, self.pulls[id].queued_at, id

        return tuple(sorted(pulls, key=rank))

    def risk(self, pull: int) -> float:
        """The chance that a pull request is bad, leaving failures aside."""
        risk = CAUTION * self.habits.bad_rate * _riskiness(self.pulls.get(pull))
        return min(0.9, risk * DOUBT_AFTER_PASS if pull in self._last_pass else risk)

    @cached_property
    def accused(self) -> list[int]:
        return sorted({pull for build in self.failures for pull in self.unlanded(build)})

    @cached_property
    def faults(self) -> tuple[Fault, ...]:
        """Those that would explain a failure, and that no pass rules out."""
        if not self.failures:
            return ()
        failed = self._appearances(self.failures)
        return (*self._breakages(failed), *self._clashes(failed))

    def _breakages(self, failed: dict[int, int]) -> Iterator[Fault]:
        ids = [build.id for build in self.failures]
        for pull in self.accused:
            if pull in self._last_pass:
                earlier = bisect_right(ids, self._last_pass[pull])
                since_pass = failed[pull] >> earlier << earlier  # Clears the earlier ones' bits.
                yield Fault(pull, pull, self.risk(pull) / 2, since_pass)
            else:
                yield Fault(pull, pull, self.risk(pull) * (1 - CLASH_SHARE), failed[pull])

    def _clashes(self, failed: dict[int, int]) -> Iterator[Fault]:
        passed = self._appearances(self.passes)
        everyone = sorted({*self.pulls, *self.landed, *self.accused})
        chance = self.habits.bad_rate * CLASH_SHARE / CLASH_REACH
        for pull in self.accused:
            place = bisect_right(everyone, pull) - 1
            near = everyone[max(0, place - CLASH_REACH) : place + CLASH_REACH + 1]
            neighbours = self.pulls[pull].neighbours if pull in self.pulls else frozenset()
            for other in near:
                explains = failed[pull] & failed[other]
                if not explains or passed[pull] & passed[other]:
                    continue
                if other in self.landed:  # So nothing can keep them apart any more.
                    yield Fault(pull, pull, chance, explains)
                elif other > pull:
                    factor = NEIGHBOUR_FACTOR if other in neighbours else 1
                    yield Fault(pull, other, chance * factor, explains)

    def _appearances(self, builds: list[Build]) -> defaultdict[int, int]:
        """For each pull request, a bit for each of these builds that tested it."""
        bits: defaultdict[int, int] = defaultdict(int)
        for place, build in enumerate(builds):
            for pull in self.tree(build):
                bits[pull] |= 1 << place
        return bits

    @cached_property
    def _last_pass(self) -> dict[int, int]:
        return {pull: build.id for build in self.passes for pull in build.members}


def _riskiness(pull: Pull | None) -> float:
    doublings = 0.0
    if pull and pull.lines is not None:
        doublings += log2(1 + pull.lines / USUAL_LINES) - 1
    if pull and pull.behind is not None:
        doublings += log2(1 + pull.behind / USUAL_BEHIND) - 1
    return float(RISK_PER_DOUBLING ** min(doublings, 7))
