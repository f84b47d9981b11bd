from math import log
from statistics import fmean, median, stdev

import pytest

from bot.queue.planner.model import Ejection, Landing, Memory, Plan
from bot.queue.simulation import PolicyError, generate, simulate
from bot.queue.simulation.runners import Runners
from bot.queue.simulation.workload import CI, Arrival, Workload

ONE, TWO = Arrival(1, 0), Arrival(2, 0)


def play(pulls, *plans, slots=2):
    """Answers with the plans in turn, on ten-minute CI. Returns the figures and what was shown."""
    seen, script = [], iter(plans)

    def policy(situation):
        seen.append(situation)
        return next(script, Plan())

    return simulate(Workload(CI(slots, 600), tuple(pulls)), policy), seen


def start(*builds):
    return Plan(start=builds)


def eject(pull):
    return Plan(eject=(Ejection(pull, ()),))


def test_waits_run_from_arrival_and_cancelled_builds_use_ci():
    figures, _ = play(
        [ONE, Arrival(2, 120)],
        start((1,)),
        Plan(cancel=(1,), start=((1, 2),)),
        Plan(land=2),
        slots=1,
    )
    assert figures.mean_wait_minutes == 11
    assert figures.p95_wait_minutes == pytest.approx(11.9)
    assert figures.ci_minutes_per_merge == 6
    assert (figures.builds_per_merge, figures.cancellations_per_merge) == (1, 0.5)


def test_a_build_stays_landable_only_if_it_holds_what_landed():
    _, seen = play([ONE, TWO], start((1,), (2,), (1, 2)), Plan(land=1), Plan(land=3), slots=3)
    assert {build.id: build.landable for build in seen[2].builds} == {2: False, 3: True}
    assert seen[2].landed == (Landing(1, 600),)


def test_a_wrongly_ejected_pull_returns_as_a_stranger_and_keeps_its_wait():
    figures, seen = play([ONE], eject(1), Plan(), start((2,)), Plan(land=1))
    assert [(pull.id, pull.queued_at) for pull in seen[2].pulls] == [(2, 600)]
    assert (figures.mean_wait_minutes, figures.wrong_ejections_per_100) == (20, 100)


@pytest.mark.parametrize("bad", [Arrival(2, 0, broken=True), Arrival(2, 0, clashes_with=(1,))])
def test_a_bad_pull_fails_early_on_the_base_and_stays_out(bad):
    figures, seen = play([ONE, bad], start((1,)), Plan(land=1), start((2,)), eject(2))
    (build,) = seen[3].builds
    assert build.passed is False
    assert 180 <= build.ended_at - build.started_at < 600
    assert figures.wrong_ejections_per_100 == 0


def test_a_clash_needs_both_pulls_whichever_of_them_names_it():
    runners = Runners(Workload(CI(1, 600), (ONE, Arrival(2, 0, clashes_with=(1,)))), seed=0)
    assert [runners.is_sound(build) for build in ({1}, {2}, {1, 2})] == [True, True, False]
    runners.base.add(2)
    assert not runners.is_sound({1})


def test_the_base_alone_is_reported_until_the_tip_changes():
    _, seen = play(
        [ONE, TWO], start(()), start((1,)), Plan(land=2), start((2,)), Plan(land=3), slots=1
    )
    assert [(build.members, build.passed) for build in seen[2].builds] == [((), True), ((1,), True)]
    assert seen[3].builds == ()


def test_landings_are_kept_back_to_the_oldest_pull_or_build():
    _, seen = play(
        [ONE, Arrival(2, 900)], start((1,)), Plan(land=1), Plan(), start((2,)), Plan(land=2)
    )
    assert [len(situation.landed) for situation in seen] == [0, 0, 1, 0, 0]


def test_the_policy_is_woken_with_its_memory():
    memory = Memory()
    _, seen = play([ONE], Plan(wake_at=45, memory=memory), start((1,)), Plan(land=1))
    assert seen[1].now == 45
    assert seen[1].memory is memory


@pytest.mark.parametrize(
    ("plans", "fault"),
    [
        ([start((1,), (2,), (1, 2))], "more than 2 builds"),
        ([start((9,))], "not distinct queued"),
        ([start((1, 1))], "not distinct queued"),
        ([start((1,)), Plan(land=7)], "may not land"),
        ([Plan(start=((1,),), wake_at=5), Plan(land=1)], "may not land"),
        ([start((3,)), Plan(land=1)], "may not land"),
        ([start((1,), (2,)), Plan(land=1), Plan(land=2)], "may not land"),
        ([start((1, 2)), eject(2), Plan(land=1)], "may not land"),
        ([start((1,)), Plan(cancel=(1,))], "not running"),
        ([eject(9)], "not queued"),
        ([Plan(wake_at=0)], "not in the future"),
        ([], "stalled with 3 queued"),
    ],
)
def test_an_illegal_plan_is_refused(plans, fault):
    with pytest.raises(PolicyError, match=fault):
        play([ONE, TWO, Arrival(3, 0, broken=True)], *plans)


def test_a_policy_that_builds_for_ever_has_stalled():
    with pytest.raises(PolicyError, match="stalled"):
        simulate(Workload(CI(1, 600), (ONE,)), lambda situation: start(()))


def test_builds_follow_the_stated_distributions():
    runners = Runners(generate(bad_rate=0, flake_rate=0.25, sigma=0.3, ci_minutes=10), seed=1)
    for build in range(4000):
        runners.start(build, {1}, now=0)
    passes = [run.ends_at for run in runners.running.values() if run.passes]
    failures = [run.ends_at for run in runners.running.values() if not run.passes]
    assert len(failures) == pytest.approx(1000, rel=0.08)
    assert median(passes) == pytest.approx(600, rel=0.03)
    assert stdev(map(log, passes)) == pytest.approx(0.3, rel=0.05)
    assert fmean(failures) / fmean(passes) == pytest.approx(0.65, rel=0.05)


def test_a_pulls_luck_does_not_depend_on_other_builds():
    alone, crowded = Runners(generate(bad_rate=0), 3), Runners(generate(bad_rate=0), 3)
    alone.start(1, {5}, now=0)
    crowded.start(1, {4}, now=0)
    crowded.start(2, {4, 5}, now=0)
    assert alone.running[1] == crowded.running[2] != crowded.running[1]
