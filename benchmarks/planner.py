"""The time of one decision with 500 pull requests and 20 slots: `python -m benchmarks.planner`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from random import Random
from statistics import median
from time import process_time

from msgspec.structs import replace

from bot.queue.planner import estimate, plan
from bot.queue.planner.model import Plan, Pull, Situation
from bot.queue.simulation import Workload, generate, simulate

PULLS, SLOTS, DECISIONS = 500, 20, 100


class EnoughError(Exception):
    """Ends a simulation that has shown enough decisions."""


def backlog(**figures: float) -> Workload:
    """Far more arrive than CI can test, so that there are always enough to fill the queue."""
    return generate(pulls=4 * PULLS, at_once=PULLS, prs_per_hour=2000, slots=SLOTS, **figures)


def plain(pull: Pull) -> Pull:
    return pull


@cache
def tangled(pull: Pull) -> Pull:
    random = Random(pull.id)
    return replace(
        pull,
        priority=random.choice([-1, 0, 0, 1]),
        conflicts=frozenset(random.sample(range(PULLS), 10)) - {pull.id},
        neighbours=frozenset(random.sample(range(PULLS), 200)),
        lines=random.randrange(5000),
        behind=random.randrange(200),
    )


@cache
def isolated(pull: Pull) -> Pull:
    return replace(pull, conflicts=frozenset(range(2 * PULLS)) - {pull.id})


CASES = {
    "5% bad": (backlog(), plain),
    "1% bad": (backlog(bad_rate=0.01), plain),
    "30% bad, 30% flaky": (backlog(bad_rate=0.3, flake_rate=0.3), plain),
    "conflicts and priorities": (backlog(), tangled),
    "all conflict with all": (backlog(), isolated),
}


def milliseconds(workload: Workload, vary: Callable[[Pull], Pull]) -> tuple[list[float], float]:
    """The processor time of each decision, and of the slowest estimate of landing times."""
    plans, estimates = [], []

    def timed(situation: Situation) -> Plan:
        if len(plans) == DECISIONS:
            raise EnoughError
        situation = replace(situation, pulls=tuple(map(vary, situation.pulls[:PULLS])))
        start = process_time()
        decision = plan(situation)
        middle = process_time()
        estimate(situation)
        plans.append(1000 * (middle - start))
        estimates.append(1000 * (process_time() - middle))
        return decision

    with suppress(EnoughError):
        simulate(workload, timed)
    return plans, max(estimates)


def main() -> None:
    print(f"{PULLS} pull requests, {SLOTS} slots, {DECISIONS} decisions each")
    for name, (workload, vary) in CASES.items():
        plans, slowest_estimate = milliseconds(workload, vary)
        print(
            f"{name}: median {median(plans):.0f} ms, slowest {max(plans):.0f} ms; "
            f"slowest estimate {slowest_estimate:.0f} ms"
        )


if __name__ == "__main__":
    main()
