"""What the planner learns of a repository, and the landing times that it foretells."""

from statistics import median

import pytest

from bot.queue.planner import estimate
from bot.queue.planner.learning import Habits, observe
from bot.queue.planner.model import Build, Memory, Situation
from bot.queue.simulation import generate
from tests.planner.watching import watch


@pytest.fixture(scope="module")
def rough():
    figures = {"ci_minutes": 40, "prs_per_hour": 3, "bad_rate": 0.15, "flake_rate": 0.2}
    return watch(generate(pulls=120, slots=3, seed=1, **figures))


@pytest.fixture(scope="module")
def smooth():
    figures = {"ci_minutes": 4, "prs_per_hour": 40, "bad_rate": 0, "flake_rate": 0}
    return watch(generate(pulls=100, slots=3, seed=2, **figures))


def habits(played):
    return Habits.of(played.turns[-1][1].memory)


def test_it_learns_the_time_of_ci(rough, smooth):
    assert habits(rough).seconds == pytest.approx(40 * 60, rel=0.1)
    assert habits(smooth).seconds == pytest.approx(4 * 60, rel=0.1)


def test_it_learns_the_rates(rough, smooth):
    assert habits(rough).bad_rate == pytest.approx(0.15, abs=0.05)
    assert habits(rough).flake_rate == pytest.approx(0.2, abs=0.08)
    assert habits(smooth).bad_rate < 0.02
    assert habits(smooth).flake_rate < 0.02


def test_a_result_is_counted_once():
    builds = (Build(1, (1,), 0, landable=True, ended_at=300, passed=True),)
    once = observe(Situation(300, 1, (), builds))
    assert once != Memory()
    assert observe(Situation(400, 1, (), builds, memory=once)) == once


@pytest.mark.parametrize(("repository", "runs"), [("rough", 1), ("smooth", 0.5)])
def test_most_estimates_are_near_the_truth(repository, runs, request):
    played = request.getfixturevalue(repository)
    errors = [
        (at - played.landed_at[pull]) / habits(played).seconds
        for situation, _ in played.turns[30::3]
        for pull, at in estimate(situation).items()
        if pull in played.landed_at
    ]
    assert median(map(abs, errors)) < runs
