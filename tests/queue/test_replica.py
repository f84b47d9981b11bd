"""The live queue does what the simulator says that it does."""

from bot.queue import planner
from bot.queue.simulation import generate, simulate
from tests.queue.replica import play


async def test_a_workload_waits_as_long_live_as_simulated(world):
    workload = generate(prs_per_hour=12, ci_minutes=10, pulls=8, seed=1)

    played = await play(world, workload)

    simulated = simulate(workload, planner.plan).mean_wait_minutes
    assert abs(played.mean_wait_minutes - simulated) <= 0.15 * simulated
