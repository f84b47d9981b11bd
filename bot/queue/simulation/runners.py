"""The simulated CI: what a build will report, and when. No policy sees any of this."""

from collections import Counter, defaultdict
from collections.abc import Collection
from math import inf
from random import Random
from typing import NamedTuple

from bot.queue.simulation.workload import Workload

EARLIEST_FAILURE = 0.3  # As a share of the time that the build would take to pass.


class Run(NamedTuple):
    started_at: float
    ends_at: float
    passes: bool


class Runners:
    """Runs builds of pull requests, known here by their numbers in the workload."""

    def __init__(self, workload: Workload, seed: int) -> None:
        self.ci = workload.ci
        self.seed = seed
        self.broken = {pull.number for pull in workload.pulls if pull.broken}
        self.clashes: defaultdict[int, set[int]] = defaultdict(set)
        for pull in workload.pulls:
            for other in pull.clashes_with:
                self.clashes[pull.number].add(other)
                self.clashes[other].add(pull.number)
        self.base: set[int] = set()
        self.running: dict[int, Run] = {}
        self.attempts: Counter[int | None] = Counter()
        self.seconds_used = 0.0

    def is_sound(self, numbers: Collection[int]) -> bool:
        """Whether these would pass together on the base, flakes aside."""
        return self.broken.isdisjoint(numbers) and all(
            self.clashes[number].isdisjoint(numbers) and self.clashes[number].isdisjoint(self.base)
            for number in self.clashes.keys() & numbers
        )

    def start(self, build: int, numbers: Collection[int], now: float) -> None:
        # Every build has its own luck, yet the nth build that a pull request tops has the same
        # luck under every policy, which takes much of the noise out of comparing them.
        top = max(numbers, default=None)
        self.attempts[top] += 1
        luck = Random(f"{self.seed} {top} {self.attempts[top]}")
        seconds = self.ci.median_seconds * luck.lognormvariate(0, self.ci.sigma)
        passes = luck.random() >= self.ci.flake_rate and self.is_sound(numbers)
        if not passes:
            seconds *= luck.uniform(EARLIEST_FAILURE, 1)
        self.running[build] = Run(now, now + seconds, passes)

    def stop(self, build: int, now: float) -> None:
        self.seconds_used += now - self.running.pop(build).started_at

    def next_result_at(self) -> float:
        return min((run.ends_at for run in self.running.values()), default=inf)

    def results(self, now: float) -> dict[int, bool]:
        """Whether each build that ends now has passed. Their slots become free."""
        ended = {build: run.passes for build, run in self.running.items() if run.ends_at <= now}
        for build in ended:
            self.stop(build, now)
        return ended
