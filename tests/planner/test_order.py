"""Who lands first."""

import pytest
from msgspec.structs import replace

from bot.queue.planner import plan
from bot.queue.planner.model import Build, Pull, Situation
from bot.queue.simulation.workload import Arrival
from tests.planner.watching import RUN, watch, workload


def rivals(priorities):
    def dress(pull, now):
        others = frozenset(priorities) - {pull.id}
        return replace(pull, priority=priorities[pull.id], conflicts=others)

    pulls = (Arrival(number, 0) for number in priorities)
    return list(watch(workload(*pulls, slots=1), dress).landed_at)


def test_rivals_land_by_priority_and_then_by_arrival():
    assert rivals({1: -1, 2: 0, 3: 1, 4: 0}) == [3, 2, 4, 1]


def test_a_build_lists_its_members_in_landing_order():
    pulls = (Pull(1, 0, priority=-1), Pull(2, 0), Pull(3, 0, priority=1))
    assert plan(Situation(0, 1, pulls, ())).start == ((3, 2, 1),)


@pytest.mark.parametrize(("priority", "runs"), [(0, 8), (-1, 14)])
def test_an_old_large_pull_request_lands_while_small_rivals_keep_arriving(priority, runs):
    stream = range(2, 62)

    def dress(pull, now):
        if pull.id > 1:
            return replace(pull, lines=5)
        return replace(pull, lines=20_000, priority=priority, conflicts=frozenset(stream))

    pulls = (Arrival(number, max(0, number - 4) * RUN / 3) for number in [1, *stream])
    landed_at = watch(workload(*pulls, slots=1), dress).landed_at
    assert landed_at[2] < landed_at[1] <= runs * RUN < landed_at[stream[-1]]


def test_an_idle_slot_builds_one_whose_own_checks_are_running():
    pulls = (Pull(1, 0), Pull(2, 0, may_land=False))
    assert plan(Situation(0, 1, pulls, ())).start == ((1,),)
    assert plan(Situation(0, 5, pulls, ())).start == ((1,), (1, 2))


def test_asking_again_with_no_news_changes_nothing():
    situation = Situation(0, 5, tuple(Pull(id, 0) for id in range(1, 30)), ())
    first = plan(situation)
    builds = tuple(Build(id, members, 0, True) for id, members in enumerate(first.start, 1))
    again = plan(replace(situation, now=60, builds=builds, memory=first.memory))
    assert builds
    assert (again.start, again.cancel) == ((), ())
