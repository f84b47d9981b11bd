"""How the queue has been doing: waits, throughput, CI minutes and flakes, step by step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from statistics import median

from bot.statistics.history import Build, Landing

_EPOCH = datetime.fromtimestamp(0, UTC)
MOST_CHECKS = 8


@dataclass(frozen=True)
class Span:
    step: timedelta
    steps: int

    def start(self, now: datetime) -> datetime:
        """Steps begin on round times, so that only the last one changes as time passes."""
        return now - (now - _EPOCH) % self.step - self.step * (self.steps - 1)


SPANS = {
    "hour": Span(timedelta(minutes=2), 30),
    "day": Span(timedelta(hours=1), 24),
    "week": Span(timedelta(hours=6), 28),
}


@dataclass
class Period:
    start: datetime
    waits: list[float] = field(default_factory=list)  # In minutes, one for each landing.
    ci_minutes: float = 0
    passes: int = 0
    flakes: int = 0

    @property
    def landed(self) -> int:
        return len(self.waits)

    @property
    def wait(self) -> float | None:
        return median(self.waits) if self.waits else None

    @property
    def flake_rate(self) -> float | None:
        """Of the builds that should have passed, the share that did not."""
        sound = self.passes + self.flakes
        return self.flakes / sound if sound else None


@dataclass(frozen=True)
class Trends:
    whole: Period
    periods: list[Period]
    flakiest: list[tuple[str, int]]  # Checks, with how often each flaked.


def measure(
    builds: Sequence[Build], landings: Sequence[Landing], span: Span, now: datetime
) -> Trends:
    """A build counts in the step in which it started. Nothing may be from before the span."""
    start = span.start(now)
    periods = [Period(start + span.step * n) for n in range(span.steps)]

    def period(at: datetime) -> Period:
        return periods[min((at - start) // span.step, span.steps - 1)]

    for landing in landings:
        period(landing.at).waits.append(_minutes(landing.at - landing.queued_at))
    for build in builds:
        during = period(build.started_at)
        during.ci_minutes += _minutes((build.ended_at or now) - build.started_at)
        during.passes += build.outcome == "passed"
    flaked = flakes(builds, landings)
    for build in flaked:
        period(build.started_at).flakes += 1
    whole = Period(
        start,
        [wait for each in periods for wait in each.waits],
        sum(each.ci_minutes for each in periods),
        sum(each.passes for each in periods),
        len(flaked),
    )
    checks = Counter(build.failure.name for build in flaked if build.failure)
    return Trends(whole, periods, checks.most_common(MOST_CHECKS))


def flakes(builds: Sequence[Build], landings: Sequence[Landing]) -> list[Build]:
    """The failures whose members all landed later, unchanged, and whose base was not red."""
    stays = {landing.pull: range(landing.entered, landing.left) for landing in landings}
    failed = [build for build in builds if build.outcome == "failed"]
    red = {build.base for build in failed if not build.pulls}
    return [
        build
        for build in failed
        if build.base not in red
        and all(build.position in stays.get(pull, ()) for pull in build.pulls)
    ]


def _minutes(time: timedelta) -> float:
    return max(0, time.total_seconds() / 60)
