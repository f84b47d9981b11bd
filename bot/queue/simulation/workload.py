"""A workload: the CI that a queue has, and the pull requests that come to it."""

import json
from collections import Counter
from pathlib import Path
from random import Random
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from bot.markdown import one_line

MAX_PULLS = 5000
MAX_SLOTS = 100
MAX_FLAKE_RATE = 0.9
MAX_CI_SECONDS = 24 * 3600
MAX_FILE_BYTES = 3_000_000
MAX_NAME = 100
CLASH_REACH = 5  # A generated clash is with one of this many pull requests just before.
CLASH_SHARE = 0.2  # Of the bad pull requests, unless told otherwise.

FIGURE_RANGES = {
    "prs_per_hour": (0.01, 10_000),
    "ci_minutes": (0.1, MAX_CI_SECONDS // 60),
    "slots": (1, MAX_SLOTS),
    "bad_rate": (0, 0.9),
    "flake_rate": (0, MAX_FLAKE_RATE),
    "pulls": (1, MAX_PULLS),
}


class WorkloadError(ValueError):
    """The workload cannot be simulated."""


class CI(Struct, frozen=True, forbid_unknown_fields=True):
    slots: Annotated[int, Meta(ge=1, le=MAX_SLOTS)]
    median_seconds: Annotated[float, Meta(ge=1, le=MAX_CI_SECONDS)]
    sigma: Annotated[float, Meta(ge=0, le=2)] = 0.0
    flake_rate: Annotated[float, Meta(ge=0, le=MAX_FLAKE_RATE)] = 0.0


class Arrival(Struct, frozen=True, forbid_unknown_fields=True):
    number: int
    queued_at: Annotated[float, Meta(ge=0, le=1e10)]
    broken: bool = False
    clashes_with: tuple[int, ...] = ()


class Workload(Struct, frozen=True):
    ci: CI
    pulls: Annotated[tuple[Arrival, ...], Meta(min_length=1, max_length=MAX_PULLS)]
    name: str = ""

    def __post_init__(self) -> None:
        listed = Counter(pull.number for pull in self.pulls)
        for pull in self.pulls:
            if listed[pull.number] > 1:
                raise WorkloadError(f"Pull request {pull.number} is listed more than once")
            for other in pull.clashes_with:
                if other == pull.number or other not in listed:
                    raise WorkloadError(
                        f"Pull request {pull.number} clashes with {other}, "
                        "which is not another pull request of this workload"
                    )
        if all(pull.broken for pull in self.pulls):
            raise WorkloadError("Every pull request is broken, so there is no wait to measure")

    def summary(self) -> tuple[str, str]:
        """A few words on its pull requests, and a few on its CI."""
        times = [pull.queued_at for pull in self.pulls]
        hours = (max(times) - min(times)) / 3600
        pace = f"{round((len(times) - 1) / hours, 1):g} an hour" if hours else "all at once"
        return (
            f"{len(times):,} PRs, {pace}",
            f"{self.ci.slots} \N{MULTIPLICATION SIGN} {self.ci.median_seconds / 60:.4g} min CI, "
            f"{100 * self.ci.flake_rate:.3g}% flaky",
        )


def load(path: Path | str) -> Workload:
    """Reads a workload file, which is named after the file unless it names itself."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise WorkloadError(f"It is over the limit of {MAX_FILE_BYTES:,} bytes")
        workload = msgspec.convert(json.loads(content), Workload, strict=False)
    except OSError as error:
        raise WorkloadError(f"Cannot read the workload {path}: {error.strerror}") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise WorkloadError(f"{path} is not a valid workload: {one_line(str(error))}") from error
    return msgspec.structs.replace(workload, name=one_line(workload.name or path.stem)[:MAX_NAME])


def generate(
    *,
    prs_per_hour: float = 24,
    ci_minutes: float = 20,
    sigma: float = 0.2,
    slots: int = 5,
    bad_rate: float = 0.05,
    clash_rate: float | None = None,
    flake_rate: float = 0.03,
    pulls: int = 500,
    at_once: int = 1,
    seed: int = 0,
    name: str = "generated",
) -> Workload:
    """Makes a workload whose pull requests arrive at random, `at_once` at a time.

    `bad_rate` is the share that cannot land. It includes `clash_rate`, the share that clash with
    a recent pull request (by default a fifth of the bad ones); the rest are broken.
    """
    if clash_rate is None:
        clash_rate = bad_rate * CLASH_SHARE
    random = Random(seed)
    arrivals = []
    now = 0.0
    for number in range(1, pulls + 1):
        # Drawn whether used or not, so that changing one rate changes nothing else.
        luck, gap, back = random.random(), random.expovariate(1), random.randint(1, CLASH_REACH)
        clashes = (number - back,) if luck < clash_rate and number > back else ()
        arrivals.append(Arrival(number, now, clash_rate <= luck < bad_rate, clashes))
        if number % at_once == 0:
            now += gap * at_once * 3600 / prs_per_hour
    return Workload(CI(slots, ci_minutes * 60, sigma, flake_rate), tuple(arrivals), name)
