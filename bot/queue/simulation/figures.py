"""What a simulation measures."""

from collections.abc import Iterable
from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple

# The figures that users see, each with its heading and its unit.
HEADINGS = {
    "mean_wait_minutes": ("Mean wait", "minutes"),
    "p95_wait_minutes": ("p95 wait", "minutes"),
    "ci_minutes_per_merge": ("CI time", "minutes a merge"),
    "wrong_ejections_per_100": ("Wrong ejections", "in 100 merges"),
}


class Figures(Struct, frozen=True):
    """A wait runs from a pull request's first entry to its merge. Cancelled builds use CI too."""

    mean_wait_minutes: float
    p95_wait_minutes: float
    ci_minutes_per_merge: float
    wrong_ejections_per_100: float
    builds_per_merge: float
    cancellations_per_merge: float


def average(runs: Iterable[Figures]) -> Figures:
    return Figures(*map(fmean, zip(*map(astuple, runs), strict=True)))


def shown(figure: float) -> str:
    return f"{figure:,.{2 if figure < 10 else 1 if figure < 100 else 0}f}"
