"""The live queue against the simulator, and its API calls: `python -m benchmarks.live_queue`.

Generated workloads are played through the real app and the sandbox on the tests' clock.
"""

import asyncio
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import httpx

from bot.queue import planner
from bot.queue.simulation import generate, simulate
from bot.store.embedded import embedded_postgres
from tests.clock import ManualClock
from tests.queue.replica import play
from tests.world import open_world

SIMULATED_SEEDS = 10
RUNS = [
    ("24 PRs an hour", generate(prs_per_hour=24, pulls=120, seed=11), False),
    ("70 an hour, limits on", generate(prs_per_hour=70, ci_minutes=10, pulls=240, seed=12), True),
]


async def main() -> None:
    for name, workload, limited in RUNS:
        with TemporaryDirectory() as temporary:
            folder, tls = Path(temporary), httpx.create_ssl_context()
            async with (
                embedded_postgres(folder / "data") as url,
                open_world(folder, url, ManualClock(), tls) as world,
            ):
                played = await play(world, workload, limited=limited)
        simulated = mean(
            simulate(workload, planner.plan, seed).mean_wait_minutes
            for seed in range(SIMULATED_SEEDS)
        )
        print(
            f"{name}: wait {played.mean_wait_minutes:.1f} min live, {simulated:.1f} simulated; "
            f"{played.merged / played.hours:.1f} merges an hour; "
            f"{played.calls.total() / played.merged:.1f} API calls a merge; "
            f"{played.throttled} refused by a rate limit"
        )
        for route, count in played.calls.most_common():
            print(f"  {count / played.merged:5.2f}  {route}")


if __name__ == "__main__":
    asyncio.run(main())
