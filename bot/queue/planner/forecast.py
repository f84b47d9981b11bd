"""What a build is worth beside those that are running: the waiting it saves, and what it reveals.

Worth is in units of one fresh pull request waiting for one CI run.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from bot.queue.planner.beliefs import Beliefs, Run
from bot.queue.planner.sampling import WORLDS, Flags, Numbers, Places

PRIORITY_FACTOR = 4  # Each step of priority makes a minute's wait count this much more.
PATIENCE = 6  # After this many CI runs a wait counts double, and it grows with the cube.
SETBACK = 0.6  # How much later than a build started now a pull request lands if all else fails.
INSIGHT = 0.14  # The worth of one bit of evidence to each pull request that is waiting.
CLEARING = 0.55  # The waiting that a pass saves a member, for the square root of its risk.
CLEARED = 0.01  # With less risk than this, a pull request needs only to land.


class Stakes:
    """What waiting costs, for the pull requests that are to be built."""

    def __init__(self, beliefs: Beliefs, pulls: Collection[int]) -> None:
        self.beliefs = beliefs
        evidence, habits = beliefs.evidence, beliefs.habits
        ready = [evidence.pulls[pull] for pull in sorted(pulls)]
        priority = np.array([pull.priority for pull in ready])
        age = np.array([evidence.situation.now - pull.queued_at for pull in ready]) / habits.seconds
        self.ready = beliefs.flags(pulls)
        self.weights = np.zeros(len(beliefs.pulls), dtype=np.float32)
        self.weights[self.ready] = (
            PRIORITY_FACTOR ** (priority - priority.min(initial=0))
            * (1 + (age.clip(0, 1000) / PATIENCE) ** 3)
            * np.linspace(1.001, 1, len(ready))  # Between equals, the first to arrive.
        )
        self.horizon = 1 + SETBACK + habits.spread  # When one lands that no build here lands.
        # By world, when a build that starts now would pass.
        self.new_ends = beliefs.imagine(np.zeros_like(self.ready), 0, surely_passes=True).ends
        risk = beliefs.bad.mean(axis=1, dtype=np.float32)
        self.worth_of_a_bit = INSIGHT * float(self.weights @ (1 - risk))
        self.clearing = CLEARING * self.weights * np.sqrt(risk) * (risk > CLEARED)


class Forecast:
    """The landings that some builds lead to in each world, if each lands as soon as it may."""

    def __init__(self, stakes: Stakes, runs: Sequence[Run]) -> None:
        self.stakes, self.runs = stakes, runs
        # What flakes add to a result's variance.
        self._noise = stakes.beliefs.habits.flake_rate / 2
        # A state is the last build to have landed. The last state is that none has.
        self._landers = [place for place, run in enumerate(runs) if run.can_land]
        landers = [runs[place] for place in self._landers]
        nobody = np.zeros_like(stakes.ready)
        self._sets = np.array([*(run.members for run in landers), nobody], dtype=np.float32)
        self._weights = self._sets @ stakes.weights
        # Whether one build can land in a state: it holds all that has landed by then.
        self._follows = (1 - self._sets) @ self._sets.T == 0
        ends = np.array([np.where(run.passes, run.ends, np.inf) for run in landers])
        ends = ends.reshape(-1, WORLDS).astype(np.float32)
        self._order = ends.argsort(axis=0, kind="stable")
        self._times = np.minimum(np.sort(ends, axis=0), stakes.horizon)

    def worth_of_each(self) -> Numbers:
        """What would be lost without each of the builds."""
        savings = self._saving(self._states(np.arange(-1, len(self._landers))))
        worth = np.zeros(len(self.runs), dtype=np.float32)
        worth[self._landers] = savings[0] - savings[1:]
        members, passes = self._results
        only_pass = self.stakes.clearing[:, None] * (members.T @ passes == 1)
        worth += (members @ only_pass * passes).mean(axis=1)
        outcomes, precision = self._outcomes
        variance = outcomes.var(axis=1)
        alone = 1 / precision.diagonal() - self._noise
        chance = np.array([run.sound.mean() for run in self.runs])
        return worth + self._insight(chance, alone / (variance + 1e-6))

    def worth_of_adding(self, sets: Flags) -> tuple[Numbers, Numbers]:
        """For each set, the worth of a build of it that starts now, and its chance."""
        beliefs = self.stakes.beliefs
        sound = beliefs.sound(sets).astype(np.float32)
        members = sets.astype(np.float32)
        holds = (1 - members) @ self._sets.T == 0
        within = members @ (1 - self._sets.T) == 0
        # From its landing on, the base has its members in place of what it would have had.
        lead = ((members @ self.stakes.weights)[:, None] - self._weights) * ~within
        state, stays = self._outlook
        gain = lead @ stays * holds[:, state] + members @ self._uncleared
        saving = (gain * sound).mean(axis=1) * (1 - beliefs.habits.flake_rate)

        chance = sound.mean(axis=1)
        outcomes, precision = self._outcomes
        shared = sound @ outcomes.T / WORLDS
        foretold = ((shared @ precision) * shared).sum(axis=1)
        return saving + self._insight(chance, 1 - foretold / (chance * (1 - chance) + 1e-6)), chance

    def landing_times(self) -> Numbers:
        """For each pull request and world, when these builds land it: the horizon if never."""
        states = self._states(np.array([-1]))[:, 0]
        times = np.full((len(self.stakes.ready), WORLDS), self.stakes.horizon, dtype=np.float32)
        for state, time in zip(states[:0:-1], self._times[::-1], strict=True):
            times = np.where(self._sets[state].T > 0, time, times)
        return times

    def _states(self, without: Places) -> Places:
        """By turn, by the build left out and by world: the state after that many builds end."""
        states = np.full((len(self._order) + 1, len(without), WORLDS), len(self._landers))
        in_time = self._times < self.stakes.horizon
        for turn, build in enumerate(self._order):
            lands = self._follows[build, states[turn]] & in_time[turn] & (build != without[:, None])
            states[turn + 1] = np.where(lands, build, states[turn])
        return states

    def _saving(self, states: Places) -> Numbers:
        landed = np.diff(self._weights[states], axis=0)
        saving: Numbers = (landed * (self.stakes.horizon - self._times[:, None])).sum(axis=(0, 2))
        return saving / WORLDS

    @cached_property
    def _outlook(self) -> tuple[Places, Numbers]:
        """In each world, the state when a new build would pass, and how long each lasts after."""
        ends, horizon = self.stakes.new_ends, np.full(WORLDS, self.stakes.horizon)
        states, worlds = self._states(np.array([-1]))[:, 0], np.arange(WORLDS)
        start = np.minimum(ends, horizon)
        spans = np.diff(np.vstack([start, np.maximum(self._times, start), horizon]), axis=0)
        cells = (states * WORLDS + worlds).ravel()
        stays = np.bincount(cells, spans.ravel(), len(self._sets) * WORLDS).astype(np.float32)
        return states[(self._times <= ends).sum(axis=0), worlds], stays.reshape(-1, WORLDS)

    @cached_property
    def _results(self) -> tuple[Numbers, Numbers]:
        """For each build, its members and the worlds in which it passes."""
        members = np.array([run.members for run in self.runs], dtype=np.float32)
        passes = np.array([run.passes for run in self.runs], dtype=np.float32)
        return members.reshape(-1, len(self.stakes.ready)), passes.reshape(-1, WORLDS)

    @cached_property
    def _uncleared(self) -> Numbers:
        """By pull request and world, the worth of a pass where none of these builds gives one."""
        members, passes = self._results
        worth: Numbers = self.stakes.clearing[:, None] * (members.T @ passes == 0)
        return worth

    @cached_property
    def _outcomes(self) -> tuple[Numbers, Numbers]:
        """The builds' soundness about its mean, and the inverse of their results' covariance."""
        outcomes = np.array([run.sound for run in self.runs], dtype=np.float32).reshape(-1, WORLDS)
        outcomes -= outcomes.mean(axis=1, keepdims=True)
        covariance = outcomes @ outcomes.T / WORLDS
        return outcomes, np.linalg.inv(
            covariance + self._noise * np.eye(len(outcomes), dtype=np.float32)
        )

    def _insight(self, chance: Numbers, unforetold: Numbers) -> Numbers:
        """A result's bits, less those of flakes and the share that other results will foretell."""
        steady = np.array(1 - self.stakes.beliefs.habits.flake_rate)
        bits = _entropy(chance * steady) - chance * _entropy(steady)
        worth: Numbers = self.stakes.worth_of_a_bit * bits * unforetold.clip(0, 1)
        return worth


def _entropy(chance: Numbers) -> Numbers:
    bits: Numbers = -chance * np.log2(chance + 1e-9) - (1 - chance) * np.log2(1 - chance + 1e-9)
    return bits
