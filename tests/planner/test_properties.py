"""What holds of every plan. The simulator itself refuses too many builds and illegal landings."""

from random import Random

import pytest
from msgspec import json
from msgspec.structs import replace

from bot.queue.planner import plan
from bot.queue.planner.model import Situation
from bot.queue.planner.sampling import draw
from bot.queue.simulation import generate
from tests.planner.watching import Watch

PULLS, OWN_CHECKS = 24, 900


def dress(pull, now):
    random = Random(pull.queued_at + pull.id)
    return replace(
        pull,
        priority=random.choice([-1, 0, 0, 1]),
        may_land=random.random() < 0.7 or now >= pull.queued_at + OWN_CHECKS,
        conflicts=frozenset(random.sample(range(1, PULLS), random.choice([0, 0, 4]))) - {pull.id},
        neighbours=frozenset(random.sample(range(1, PULLS), 3)),
        lines=random.choice([None, 0, 40, 10**6]),
        behind=random.choice([None, 0, 500]),
    )


class WatchWithOwnChecks(Watch):
    def policy(self, situation):
        """A live queue also asks again when a pull request's own checks end."""
        decision = super().policy(situation)
        due = [it.queued_at + OWN_CHECKS for it in self.turns[-1][0].pulls if not it.may_land]
        return replace(decision, wake_at=min(filter(None, [*due, decision.wake_at]), default=None))


@pytest.fixture(scope="module", params=range(6))
def played(request):
    random = Random(request.param)
    workload = generate(
        pulls=PULLS,
        prs_per_hour=random.choice([6, 60]),
        at_once=random.choice([1, 1, 8]),
        slots=[1, 2, 3, 5, 8, 2][request.param],
        sigma=random.choice([0, 0.2, 0.8]),
        bad_rate=random.choice([0.1, 0.3]),
        flake_rate=random.choice([0, 0.2]),
        seed=request.param,
    )
    return WatchWithOwnChecks(workload, dress, request.param).play()


def test_every_pull_request_lands_or_is_ejected(played):
    assert played.landed_at.keys() | played.ejections.keys() == played.simulation.numbers.keys()


def test_those_that_conflict_are_never_built_together(played):
    for situation, decision in played.turns:
        conflicts = {pull.id: pull.conflicts for pull in situation.pulls}
        for members in decision.start:
            assert all(conflicts[pull].isdisjoint(members) for pull in members)


def test_one_whose_own_checks_are_running_neither_lands_nor_is_ejected(played):
    for situation, decision in played.turns:
        waiting = {pull.id for pull in situation.pulls if not pull.may_land}
        landing = [build.members for build in situation.builds if build.id == decision.land]
        assert waiting.isdisjoint(sum(landing, ()))
        assert waiting.isdisjoint(ejection.pull for ejection in decision.eject)


def test_an_ejection_cites_failures_that_held_the_pull_request(played):
    for situation, decision in played.turns:
        for ejection in decision.eject:
            failures = {
                build.id
                for build in situation.builds
                if build.passed is False and ejection.pull in build.members
            }
            assert len(ejection.builds) >= 2
            assert failures.issuperset(ejection.builds)


def test_a_decision_is_the_same_when_replayed_from_json(played):
    for situation, decision in played.turns[::3]:
        draw.cache_clear()
        assert plan(json.decode(json.encode(situation), type=Situation)) == decision
