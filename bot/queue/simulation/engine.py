"""The queue's rules: shows a policy what a real queue would know, and carries out its plans."""

from bisect import bisect_left
from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from math import inf
from operator import attrgetter

import numpy as np
from msgspec.structs import replace

from bot.queue.planner.model import Build, Landing, Members, Memory, Plan, Pull, Situation
from bot.queue.simulation.figures import Figures
from bot.queue.simulation.runners import Runners
from bot.queue.simulation.workload import Workload

Policy = Callable[[Situation], Plan]

REQUEUE_SECONDS = 600  # How long a wrongly ejected pull request stays out.
PATIENCE = 2000  # For each slot, the plans in a row that may settle nothing before it is a stall.


class PolicyError(Exception):
    """The policy broke a rule of the queue, or stalled."""


def simulate(workload: Workload, policy: Policy, seed: int = 0) -> Figures:
    """Runs until every pull request has merged or been rightly ejected."""
    return Simulation(workload, seed).run(policy)


class Simulation:
    """A policy knows pull requests by id, one for each entry; the workload knows their numbers."""

    def __init__(self, workload: Workload, seed: int) -> None:
        self.slots = workload.ci.slots
        self.runners = Runners(workload, seed)
        self.first_entry = {pull.number: pull.queued_at for pull in workload.pulls}
        self.arrivals = sorted((pull.queued_at, pull.number) for pull in workload.pulls)  # A heap.
        self.now = self.arrivals[0][0]
        self.pull_ids = count(1)
        self.numbers: dict[int, int] = {}
        self.queued: dict[int, Pull] = {}  # Oldest first, as are the builds.
        self.builds: dict[int, Build] = {}
        self.landed: list[Landing] = []
        self.waits: list[float] = []
        self.started = self.cancelled = self.wrong_ejections = self.fruitless_plans = 0

    def run(self, policy: Policy) -> Figures:
        memory = Memory()
        self.advance(self.now)
        while self.queued or self.arrivals:
            plan = policy(self.situation(memory))
            memory = plan.memory
            self.carry_out(plan)
            if plan.land is None and not plan.eject:
                self.advance(self.next_event(plan.wake_at))
        for build in list(self.runners.running):
            self.cancel(build)
        return self.figures()

    def situation(self, memory: Memory) -> Situation:
        pulls, builds = tuple(self.queued.values()), tuple(self.builds.values())
        horizon = min(
            pulls[0].queued_at if pulls else self.now, builds[0].started_at if builds else self.now
        )
        landed = self.landed[bisect_left(self.landed, horizon, key=attrgetter("at")) :]
        return Situation(self.now, self.slots, pulls, builds, tuple(landed), memory=memory)

    def next_event(self, wake_at: float | None) -> float:
        if wake_at is not None and wake_at <= self.now:
            raise self.error(f"asked to be woken at {wake_at}, which is not in the future")
        at = min(
            self.arrivals[0][0] if self.arrivals else inf,
            self.runners.next_result_at(),
            inf if wake_at is None else wake_at,
        )
        if at == inf or self.fruitless_plans > PATIENCE * self.slots:
            raise self.error(f"stalled with {len(self.queued)} queued")
        return at

    def advance(self, now: float) -> None:
        self.now = now
        for build, passed in self.runners.results(now).items():
            self.builds[build] = replace(self.builds[build], ended_at=now, passed=passed)
        while self.arrivals and self.arrivals[0][0] <= now:
            pull = next(self.pull_ids)
            _, self.numbers[pull] = heappop(self.arrivals)
            self.queued[pull] = Pull(pull, now)
            if now == self.first_entry[self.numbers[pull]]:
                self.fruitless_plans = 0

    def carry_out(self, plan: Plan) -> None:
        self.fruitless_plans += 1
        if plan.land is not None:
            self.land(plan.land)
        for ejection in plan.eject:
            self.eject(ejection.pull)
        for build in plan.cancel:
            self.cancel(build)
        for members in plan.start:
            self.start(members)
        self.builds = {id: build for id, build in self.builds.items() if self.matters(build)}

    def matters(self, build: Build) -> bool:
        """Whether a build that the policy has seen is still worth reporting."""
        if build.passed is None:
            return True
        if build.members:
            return not self.queued.keys().isdisjoint(build.members)
        return build.landable and bool(self.queued)  # The base alone, until its tip changes.

    def land(self, id: int) -> None:
        build = self.builds.get(id)
        pulls = [pull for pull in build.members if pull in self.queued] if build else []
        if not (build and build.passed and build.landable and pulls):
            raise self.error(f"landed build {id}, which may not land")
        for pull in pulls:
            del self.queued[pull]
            self.landed.append(Landing(pull, self.now))
            self.runners.base.add(self.numbers[pull])
            self.waits.append(self.now - self.first_entry[self.numbers[pull]])
        self.outdate(lambda members: not set(members).issuperset(pulls))
        self.fruitless_plans = 0

    def eject(self, pull: int) -> None:
        if self.queued.pop(pull, None) is None:
            raise self.error(f"ejected {pull}, which is not queued")
        self.outdate(lambda members: pull in members)
        if self.runners.is_sound({self.numbers[pull]}):
            self.wrong_ejections += 1
            heappush(self.arrivals, (self.now + REQUEUE_SECONDS, self.numbers[pull]))
        else:
            self.fruitless_plans = 0

    def outdate(self, is_outdated: Callable[[Members], bool]) -> None:
        for id, build in self.builds.items():
            if build.landable and is_outdated(build.members):
                self.builds[id] = replace(build, landable=False)

    def cancel(self, build: int) -> None:
        if build not in self.runners.running:
            raise self.error(f"cancelled build {build}, which is not running")
        self.runners.stop(build, self.now)
        del self.builds[build]
        self.cancelled += 1

    def start(self, members: Members) -> None:
        if len(self.runners.running) >= self.slots:
            raise self.error(f"started more than {self.slots} builds at once")
        numbers = {self.numbers[pull] for pull in members if pull in self.queued}
        if len(numbers) < len(members):
            raise self.error(f"built {members}, which are not distinct queued pull requests")
        self.started += 1
        self.builds[self.started] = Build(self.started, members, self.now, landable=True)
        self.runners.start(self.started, numbers, self.now)

    def error(self, fault: str) -> PolicyError:
        return PolicyError(f"At {self.now:.0f} s the policy {fault}.")

    def figures(self) -> Figures:
        merges = len(self.waits)
        return Figures(
            mean_wait_minutes=sum(self.waits) / merges / 60,
            p95_wait_minutes=float(np.percentile(self.waits, 95)) / 60,
            ci_minutes_per_merge=self.runners.seconds_used / merges / 60,
            wrong_ejections_per_100=100 * self.wrong_ejections / merges,
            builds_per_merge=self.started / merges,
            cancellations_per_merge=self.cancelled / merges,
        )
