"""The geometry of the pictures, in percentages, so that they stretch and their text does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.statistics.history import Build
from bot.statistics.trends import Period, Trends
from handlers.dashboard.formats import length

THINNEST = 1.0  # So that the shortest build can still be seen.


@dataclass(frozen=True)
class Run:
    build: Build
    x: float
    width: float


@dataclass(frozen=True)
class Timeline:
    start: datetime
    end: datetime
    runs: list[Run]  # The newest first.


def timeline(builds: Sequence[Build], now: datetime) -> Timeline:
    """It ends with the last build, so that an idle night does not squeeze them all into a line."""
    start = min((build.started_at for build in builds), default=now)
    end = max((build.ended_at or now for build in builds), default=now)
    percent = max(end - start, timedelta(seconds=1)) / 100

    def run(build: Build) -> Run:
        width = max(((build.ended_at or now) - build.started_at) / percent, THINNEST)
        return Run(build, min((build.started_at - start) / percent, 100 - width), width)

    return Timeline(start, end, [run(build) for build in reversed(builds)])


@dataclass(frozen=True)
class Column:
    start: datetime
    label: str
    height: float


@dataclass(frozen=True)
class Plot:
    title: str
    meaning: str
    headline: str
    peak: str | None
    columns: list[Column]


def plots(trends: Trends) -> list[Plot]:
    def plot(
        title: str,
        meaning: str,
        read: Callable[[Period], float | None],
        word: Callable[[float], str],
    ) -> Plot:
        def label(period: Period) -> str:
            value = read(period)
            return "no data" if value is None else word(value)

        peak = max(read(period) or 0 for period in trends.periods)
        columns = [
            Column(period.start, label(period), 100 * (read(period) or 0) / (peak or 1))
            for period in trends.periods
        ]
        return Plot(title, meaning, label(trends.whole), word(peak) if peak else None, columns)

    return [
        plot(
            "Wait",
            "The median time from joining the queue to landing.",
            lambda period: period.wait,
            lambda minutes: length(timedelta(minutes=minutes)),
        ),
        plot(
            "Throughput",
            "Pull requests that the queue landed.",
            lambda period: period.landed,
            "{:,} landed".format,
        ),
        plot(
            "CI minutes",
            "How long the queue's builds ran, added up.",
            lambda period: period.ci_minutes,
            lambda minutes: f"{minutes:,.{1 if minutes < 10 else 0}f} min",
        ),
        plot(
            "Flake rate",
            "Of the builds that should have passed, the share that failed.",
            lambda period: period.flake_rate,
            "{:.1%}".format,
        ),
    ]
