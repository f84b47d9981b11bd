"""Learning a repository's CI time and its bad and flake rates, each fact counted once."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import exp, log, sqrt
from typing import Self

from msgspec.structs import replace

from bot.queue.planner.model import Build, Memory, Situation, Tally, Tip

# How many observations a tally remembers. Rare events need more of them than times do.
TIME_SPAN = 60
RATE_SPAN = 300
TIPS_KEPT = 24  # Enough to reach back past the start of any build that still matters.

# What is assumed at first. Published rates are 1 to 12% bad and 0 to 37% flaky.
USUAL_BAD_RATE, BAD_RATE_WEIGHT = 0.05, 40
USUAL_FLAKE_RATE, FLAKE_RATE_WEIGHT = 0.06, 20
USUAL_SECONDS = 900
USUAL_SPREAD = 0.2
USUAL_FAILURE_SHARE, USUAL_FAILURE_SPREAD = 0.65, 0.4  # A failure tends to report early.
TIMES_WEIGHT = 4  # How many observations those guesses at the shape of CI time are worth.
PASSES_TO_TRUST = 5  # With fewer, nothing is bet on when a build will end.
LEAST_RATE = 0.01  # However clean the record, one failure is never proof.


@dataclass(frozen=True)
class Habits:
    """How a repository behaves. Spreads are standard deviations of the logarithm of a time."""

    bad_rate: float
    flake_rate: float
    seconds: float  # The median time of a pass.
    spread: float
    failure_share: float  # The median time of a failure, as a share of that.
    failure_spread: float
    timed: bool  # Whether the times can be trusted.

    @classmethod
    def of(cls, memory: Memory) -> Self:
        passes, failures = memory.pass_times, memory.failure_times
        typical = passes.total / passes.count if passes.count else log(USUAL_SECONDS)
        early = _mean(failures, typical + log(USUAL_FAILURE_SHARE), TIMES_WEIGHT)
        # Good pull requests land long before bad ones are ejected, so open cases count too.
        closed = memory.bad_pulls
        pulls = Tally(closed.count + memory.accused, closed.total + memory.guilty)
        return cls(
            bad_rate=max(LEAST_RATE, _mean(pulls, USUAL_BAD_RATE, BAD_RATE_WEIGHT)),
            flake_rate=max(LEAST_RATE, _mean(memory.flakes, USUAL_FLAKE_RATE, FLAKE_RATE_WEIGHT)),
            seconds=exp(typical),
            spread=_spread(passes, USUAL_SPREAD),
            failure_share=exp(min(0, early - typical)),
            failure_spread=_spread(failures, USUAL_FAILURE_SPREAD),
            timed=passes.count >= PASSES_TO_TRUST,
        )


def observe(situation: Situation) -> Memory:
    """The memory, with the results that it had not seen."""
    memory, builds = situation.memory, situation.builds
    counted = set(memory.counted)
    ended = sorted((b.ended_at, b.id, b) for b in builds if b.ended_at is not None)
    for at, id, build in ended:
        if id not in counted:
            memory = _after_result(memory, build, at)
    return replace(
        memory,
        counted=tuple(id for _, id, _ in ended),
        ejected=tuple(id for id in memory.ejected if any(id in b.members for b in builds)),
        newest_build=max([memory.newest_build, *(build.id for build in builds)]),
    )


def _after_result(memory: Memory, build: Build, at: float) -> Memory:
    times = [log(at - build.started_at)] if at > build.started_at else []
    if build.passed:
        return replace(
            memory,
            pass_times=_add(memory.pass_times, times, TIME_SPAN),
            flakes=_add(memory.flakes, [0], RATE_SPAN),
            last_pass_at=at,
            failures_in_a_row=0,
        )
    return replace(
        memory,
        failure_times=_add(memory.failure_times, times, TIME_SPAN),
        failures_in_a_row=memory.failures_in_a_row + 1,
    )


def after_landing(situation: Situation, build: Build) -> Memory:
    """A failure is known for a flake once all of its members have landed."""
    memory = situation.memory
    if any(tip.build == build.id for tip in memory.tips):
        return memory
    landed = {landing.pull for landing in situation.landed}
    landing = [pull for pull in build.members if pull not in landed]
    landed.update(landing)
    flakes = [
        1
        for failure in situation.builds
        if failure.passed is False and failure.id > memory.excused
        if landed.issuperset(failure.members) and not set(failure.members).isdisjoint(landing)
    ]
    return replace(
        memory,
        bad_pulls=_add(memory.bad_pulls, [0] * len(landing), RATE_SPAN),
        flakes=_add(memory.flakes, flakes, RATE_SPAN),
        tips=(*memory.tips, Tip(build.id, memory.newest_build, landing[0]))[-TIPS_KEPT:],
    )


def after_weighing(memory: Memory, guilt: Collection[float]) -> Memory:
    return replace(memory, accused=len(guilt), guilty=round(sum(guilt)))


def after_ejecting(memory: Memory, pulls: Collection[int]) -> Memory:
    new = [pull for pull in pulls if pull not in memory.ejected]
    bad_pulls = _add(memory.bad_pulls, [1] * len(new), RATE_SPAN)
    return replace(memory, bad_pulls=bad_pulls, ejected=(*memory.ejected, *new))


def _add(tally: Tally, values: Iterable[float], span: int) -> Tally:
    kept = 1 - 1 / span
    for value in values:
        tally = Tally(
            tally.count * kept + 1, tally.total * kept + value, tally.squares * kept + value**2
        )
    return tally


def _mean(tally: Tally, usual: float, weight: float) -> float:
    return (tally.total + usual * weight) / (tally.count + weight)


def _spread(tally: Tally, usual: float) -> float:
    scatter = tally.squares - tally.total**2 / tally.count if tally.count else 0
    return sqrt((scatter + usual**2 * TIMES_WEIGHT) / (tally.count + TIMES_WEIGHT))
