"""Which pull requests are bad and how the running builds will end, in each of many worlds."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build
from bot.queue.planner.sampling import WORLDS, Flags, Numbers, draw, luck

LOGISTIC_SCALE = 0.58  # A logistic curve of this scale is close to the normal one.
LEAST_SURVIVAL = 0.05  # A slow runner, not soundness, may be why a build has not failed yet.


@dataclass(frozen=True)
class Run:
    """A build that is running, or might be. Times are in CI runs from now."""

    members: Flags  # By pull request, leaving out those that have landed.
    sound: Flags  # By world, as are the next two.
    passes: Flags
    ends: Numbers
    can_land: bool
    age: float = 0.0
    id: int | None = None


class Beliefs:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.habits = evidence, evidence.habits
        held = {pull for build in evidence.running for pull in evidence.unlanded(build)}
        accused = set(evidence.accused)
        self.pulls = sorted({*evidence.pulls, *held, *accused})
        self.place = {pull: place for place, pull in enumerate(self.pulls)}

        risks = [0 if pull in accused else evidence.risk(pull) for pull in self.pulls]
        self.bad: Flags = luck(self.pulls) < np.array(risks)[:, None]
        faults, real = draw(evidence.faults, self.habits.flake_rate)
        pairs = []
        for row, fault in enumerate(faults):
            if fault.first == fault.second:
                self.bad[self.place[fault.first]] |= real[row]
            else:
                pairs.append((row, self.place[fault.first], self.place[fault.second]))
        rows, self._first, self._second = np.array(pairs, dtype=np.intp).reshape(-1, 3).T
        # By world: a row for each pull request, then one for each pair that may clash.
        self._faults = np.concatenate([self.bad, real[rows]]).astype(np.float32)
        # Ejections rest on results alone, never on how long something has been running.
        self.guilt = dict(zip(self.pulls, self.bad.mean(axis=1).tolist(), strict=True))
        self._weigh_survival()

    def flags(self, pulls: Iterable[int]) -> Flags:
        flags = np.zeros(len(self.pulls), dtype=bool)
        flags[[self.place[pull] for pull in pulls]] = True
        return flags

    def named(self, flags: Flags) -> list[int]:
        return [self.pulls[place] for place in flags.nonzero()[0]]

    def sound(self, sets: Flags) -> Flags:
        """For each set of pull requests, the worlds in which it has no fault."""
        held = np.concatenate([sets, sets[:, self._first] & sets[:, self._second]], axis=1)
        used = held.any(axis=0)
        sound: Flags = held[:, used].astype(np.float32) @ self._faults[used] == 0
        return sound

    def run(self, build: Build) -> Run:
        members = self.flags(self.evidence.unlanded(build))
        can_land = self.evidence.can_land(build)
        return self.imagine(members, build.id, can_land=can_land, age=self._age(build), id=build.id)

    def imagine(
        self,
        members: Flags,
        key: int,
        *,
        can_land: bool = True,
        age: float = 0.0,
        id: int | None = None,
        surely_passes: bool = False,
    ) -> Run:
        """How a build that has lasted until `age` goes on, with the luck that `key` picks."""
        sound = self.sound(members[None])[0]
        lasts, fails_later = self._survival(age)
        flake = self.habits.flake_rate * fails_later
        flake /= flake + (1 - self.habits.flake_rate) * lasts
        flake_luck, time_luck = luck([-2 * key, -2 * key - 1])  # Pull requests count upwards.
        passes = sound & (flake_luck > flake) | surely_passes
        if self.habits.timed:
            tail = time_luck * np.where(passes, lasts, fails_later)
            spread = np.where(passes, self.habits.spread, self.habits.failure_spread)
            median = np.where(passes, 1, self.habits.failure_share)
            ends = np.maximum(median * (1 / tail - 1) ** (LOGISTIC_SCALE * spread) - age, 0)
        else:
            ends = np.full(WORLDS, 1 / (1 + age))  # In the order in which they started.
        return Run(members, sound, passes, ends.astype(np.float32), can_land, age, id)

    def chance(self, pulls: Collection[int]) -> float:
        """That these are sound together."""
        return float(self.sound(self.flags(pulls)[None]).mean())

    def _age(self, build: Build) -> float:
        return max(0, self.evidence.situation.now - build.started_at) / self.habits.seconds

    def _survival(self, age: float) -> tuple[float, float]:
        """The chances that a pass, and that a failure, take longer than this."""
        if not self.habits.timed or age == 0:
            return 1, 1

        def outlasts(median: float, spread: float) -> float:
            exponent = np.log(age / median) / (LOGISTIC_SCALE * spread)
            return float(1 / (1 + np.exp(min(exponent, 20))))

        lasts = outlasts(1, self.habits.spread)
        fails_later = outlasts(self.habits.failure_share, self.habits.failure_spread)
        return lasts, min(lasts, max(fails_later, LEAST_SURVIVAL * lasts))

    def _weigh_survival(self) -> None:
        """Failures report early, so worlds in which an old build is sound become more frequent."""
        running, flake_rate = self.evidence.running, self.habits.flake_rate
        if not (running and self.habits.timed):
            return
        sound = self.sound(np.array([self.flags(self.evidence.unlanded(b)) for b in running]))
        survivals = (self._survival(self._age(build)) for build in running)
        ratios = np.array([[fails_later / lasts] for lasts, fails_later in survivals])
        weights = np.where(sound, 1 - flake_rate + flake_rate * ratios, ratios).prod(axis=0)
        ceilings = weights.cumsum()
        worlds = ceilings.searchsorted((np.arange(WORLDS) + 0.5) / WORLDS * ceilings[-1])
        self._faults, self.bad = self._faults[:, worlds], self.bad[:, worlds]
