from hypothesis import given, settings
from hypothesis import strategies as st

from bot.queue.planner.model import Build, Plan, Pull, Situation
from bot.queue.simulation import generate, simulate
from bot.queue.simulation.comparison import CHOICES, tune
from bot.queue.simulation.peers import GITHUB, Settings, Train
from bot.queue.simulation.workload import CI, Arrival, Workload


def watch(peer, count, *, broken=(), slots=5):
    """Queues pulls all at once. Returns the builds started, the pulls ejected, and the figures."""
    train, plans = Train(peer), []

    def policy(situation):
        plans.append(train(situation))
        return plans[-1]

    pulls = tuple(Arrival(number, 0, number in broken) for number in range(1, count + 1))
    figures = simulate(Workload(CI(slots, 600), pulls), policy)
    builds = [members for plan in plans for members in plan.start]
    return builds, [ejection.pull for plan in plans for ejection in plan.eject], figures


def after_a_failed_head(peer, successor_passed):
    train, pulls = Train(peer), (Pull(1, 0), Pull(2, 0))
    assert train(Situation(0, 2, pulls, ())).start == ((1,), (1, 2))
    builds = (Build(1, (1,), 0, True, 9, False), Build(2, (1, 2), 0, True, passed=successor_passed))
    return train(Situation(9, 2, pulls, builds))


def test_github_builds_each_pull_on_those_ahead_within_its_slots():
    builds, _, figures = watch(GITHUB, 4, slots=2)
    assert builds == [(1,), (1, 2), (3,), (3, 4)]
    assert figures.mean_wait_minutes == 15


def test_github_ejects_a_failed_head_and_rebuilds_all_behind_it():
    builds, ejected, _ = watch(GITHUB, 3, broken={1})
    assert builds == [(1,), (1, 2), (1, 2, 3), (2,), (2, 3)]
    assert ejected == [1]


def test_only_trunk_lets_a_later_pass_overrule_a_flake():
    patient = Settings(batch=1, depth=1)
    assert after_a_failed_head(GITHUB, True).eject[0].pull == 1
    assert after_a_failed_head(patient, True) == Plan(land=2)
    assert after_a_failed_head(patient, None) == Plan()
    assert after_a_failed_head(patient, False).eject[0].pull == 1


def test_trunk_waits_to_fill_a_batch_but_not_once_it_is_full():
    assert watch(Settings(batch=3, wait=120), 2)[2].mean_wait_minutes == 12
    assert watch(Settings(batch=2, wait=120), 2)[2].mean_wait_minutes == 10


def test_trunk_bisects_by_prefixes_and_retests_what_it_clears():
    builds, ejected, _ = watch(Settings(batch=2, skip=False), 2, broken={2})
    assert builds == [(1, 2), (1,), (1, 2), (1,)]
    assert ejected == [2]


def test_trunk_can_skip_the_prefix_that_is_known_to_fail():
    builds, ejected, _ = watch(Settings(batch=4, skip=True), 4, broken={4})
    assert builds == [(1, 2, 3, 4), (1, 2), (1, 2, 3), (1, 2, 3)]
    assert ejected == [4]


def test_the_train_keeps_to_its_share_of_the_slots():
    assert watch(Settings(batch=1, main=0.6), 6)[2].mean_wait_minutes == 15


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    peer=st.builds(Settings, **{name: st.sampled_from(each) for name, each in CHOICES.items()}),
    slots=st.integers(1, 8),
    seed=st.integers(0, 1000),
)
def test_any_train_plays_by_the_rules_to_the_end(peer, slots, seed):
    workload = generate(pulls=40, slots=slots, bad_rate=0.2, flake_rate=0.15, seed=seed)
    assert simulate(workload, Train(peer), seed) == simulate(workload, Train(peer), seed)


def test_tuning_walks_to_the_cheapest_settings_and_leaves_the_rest():
    best = tune(lambda peer: abs(peer.batch - 16) + abs(peer.side - 0.4) + peer.skip)
    assert best == Settings(batch=16, side=0.4, skip=False)
