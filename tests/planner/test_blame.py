"""Who is ejected, and what happens while the base is red."""

import pytest
from msgspec.structs import replace

from bot.queue.planner import estimate, plan
from bot.queue.planner.model import Build, Ejection, Landing, Pull, Situation
from bot.queue.simulation import generate
from bot.queue.simulation.workload import Arrival
from tests.planner.watching import RUN, Watch, watch, workload


def watch_with_ci(workload, passes):
    """CI answers `passes(members, now)`, and takes exactly one run."""
    watched = Watch(workload)
    runners = watched.simulation.runners
    start = runners.start

    def scripted(build, numbers, now):
        start(build, numbers, now)
        runners.running[build] = runners.running[build]._replace(passes=passes(numbers, now))

    runners.start = scripted
    return watched.play()


def test_the_broken_one_of_a_batch_is_ejected_and_the_rest_land():
    played = watch(workload(*(Arrival(n, 0, broken=n == 5) for n in range(1, 9))))
    assert list(played.ejections) == [5]
    assert played.ejections[5].clashes_with == ()
    assert sorted(played.landed_at) == [1, 2, 3, 4, 6, 7, 8]


def test_one_that_has_passed_before_is_told_whom_it_clashes_with():
    builds = (
        Build(1, (1,), 0, landable=False, ended_at=RUN, passed=True),
        Build(3, (1,), RUN, landable=False, ended_at=2 * RUN, passed=False),
        Build(4, (), 2 * RUN, landable=True, ended_at=3 * RUN, passed=True),
        *(Build(id, (1,), (id - 2) * RUN, True, (id - 1) * RUN, passed=False) for id in (5, 6, 7)),
        Build(8, (), 6 * RUN, landable=True, ended_at=7 * RUN, passed=True),
    )
    situation = Situation(7 * RUN, 1, (Pull(1, 0),), builds, landed=(Landing(2, RUN),))
    assert plan(situation).eject == (Ejection(1, builds=(7, 6, 5, 3), clashes_with=(2,)),)


def test_of_two_that_clash_one_lands_and_the_other_is_ejected():
    played = watch(workload(Arrival(1, 0), Arrival(2, 0, clashes_with=(1,))))
    [ejected], [landed] = played.ejections, played.landed_at
    assert {ejected, landed} == {1, 2}


def test_a_flake_ejects_nobody():
    played = watch_with_ci(workload(Arrival(1, 0)), lambda members, now: now > 0)
    assert (played.landed_at, played.ejections) == ({1: 2 * RUN}, {})


def test_flaky_ci_ejects_nobody():
    played = watch(generate(pulls=60, prs_per_hour=10, bad_rate=0, flake_rate=0.2, seed=1))
    assert (len(played.landed_at), played.ejections) == (60, {})


def test_a_red_base_blames_nobody_and_the_queue_resumes_by_itself():
    pulls = (Arrival(number, 0) for number in range(1, 5))
    played = watch_with_ci(workload(*pulls), lambda members, now: now > 20 * RUN)
    assert any(decision.red_base for _, decision in played.turns)
    assert (len(played.landed_at), played.ejections) == (4, {})
    assert max(played.landed_at.values()) < 30 * RUN


def test_a_fix_lands_on_a_red_base():
    landed = []

    def passes(members, now):
        if 2 in members:
            landed.append(now + RUN)
        return 2 in members or any(at <= now for at in landed)

    played = watch_with_ci(workload(Arrival(1, 0), Arrival(2, 12 * RUN)), passes)
    assert played.landed_at == {2: 13 * RUN, 1: 14 * RUN}


def test_nothing_is_estimated_on_a_red_base():
    check = Build(1, (), 0, landable=True, ended_at=RUN, passed=False)
    situation = Situation(RUN, 2, (Pull(1, 0),), (check,), untested_since=0)
    assert (plan(situation).red_base, estimate(situation)) == (1, {})
    assert estimate(replace(situation, builds=())).keys() == {1}


def test_a_clock_that_stands_still_does_not_stop_the_queue():
    pulls = (Arrival(n, 0, broken=n % 7 == 0) for n in range(1, 16))
    watched = Watch(workload(*pulls, slots=3))
    policy = watched.policy

    def frozen(situation):
        builds = (replace(b, started_at=0, ended_at=b.ended_at and 0) for b in situation.builds)
        landed = (replace(landing, at=0) for landing in situation.landed)
        decision = policy(replace(situation, now=0, builds=tuple(builds), landed=tuple(landed)))
        assert decision.wake_at is None
        return decision

    watched.simulation.run(frozen)
    assert sorted(watched.ejections) == [7, 14]
    assert len(watched.simulation.landed) == 13


@pytest.mark.parametrize("base_starts", [True, False])
def test_a_suspect_is_not_rebuilt_for_ever_while_the_base_gives_no_answer(base_starts):
    situation = Situation(0, 5, (Pull(1, 0),), ())
    for _ in range(12):
        decision, builds = plan(situation), list(situation.builds)
        assert (decision.eject, decision.cancel) == ((), ())
        for members in decision.start:
            if members:
                builds.append(Build(len(builds) + 1, members, 0, True, ended_at=0, passed=False))
            elif base_starts:
                builds.append(Build(len(builds) + 1, (), 0, True))
        situation = replace(situation, builds=tuple(builds), memory=decision.memory)
    assert 2 <= sum(build.passed is False for build in situation.builds) <= 4


def test_a_build_of_the_base_for_a_verdict_gives_way_to_an_arrival():
    failures = (Build(id, (1,), 0, landable=True, ended_at=RUN, passed=False) for id in (1, 2, 3))
    builds = (*failures, Build(4, (), RUN, landable=True))
    assert plan(Situation(RUN, 1, (Pull(1, 0),), builds)).cancel == ()
    decision = plan(Situation(RUN, 1, (Pull(1, 0), Pull(2, RUN)), builds))
    assert (decision.cancel, decision.start) == ((4,), ((2,),))


def test_one_failure_of_a_tip_that_has_passed_is_not_announced():
    first, second = (Build(id, (), 0, landable=True, ended_at=RUN, passed=False) for id in (1, 2))
    situation = Situation(RUN, 1, (Pull(1, 0),), (first,))
    assert (plan(situation).red_base, plan(situation).start) == (None, ((),))
    assert plan(replace(situation, builds=(first, second))).red_base == 2
