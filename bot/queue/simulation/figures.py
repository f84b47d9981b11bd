"""What a simulation measures."""

from collections.abc import Iterable
from statistics import fmean

from msgspec import Struct
from msgspec.structs import astuple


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
