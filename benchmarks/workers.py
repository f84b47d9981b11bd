"""How throughput grows with worker processes: `python -m benchmarks.workers`."""

import asyncio
from contextlib import AsyncExitStack
from time import perf_counter

import uvloop

from benchmarks.estate import Estate, Site, estate
from benchmarks.rig import DIBS, Rig, prepared

REPOSITORIES = 100
ACTS = 4  # In each repository, which brings it back to where it began.


async def measure(rig: Rig, people: Estate, count: int) -> None:
    async def keep_acting(site: Site) -> None:
        for _ in range(ACTS):
            await people.time_next_act(site)

    async with AsyncExitStack() as stack:
        web = await stack.enter_async_context(rig.serving(DIBS, "serve", "--only", "web"))
        rig.github.webhook_url = f"{web.url}/webhook"
        workers = [
            await stack.enter_async_context(rig.serving(DIBS, "serve", "--only", "worker"))
            for _ in range(count)
        ]
        await people.until_taken_up(workers=count)
        spent, start = rig.cpu_seconds(web, *workers), perf_counter()
        await asyncio.gather(*map(keep_acting, people.sites))
        took, decisions = perf_counter() - start, ACTS * len(people.sites)
        await rig.idle()  # What follows from the decisions is part of their cost.
        costs = (rig.cpu_seconds(web, *workers) - spent).items()
        each = ", ".join(f"{name} {used / decisions * 1000:.1f} ms" for name, used in costs)
        print(f"{count} workers: {decisions / took:.0f} decisions a second; CPU for each: {each}")


async def main() -> None:
    for count in (1, 2, 3):
        async with prepared(patience=900) as rig, estate(rig, REPOSITORIES) as people:
            await measure(rig, people, count)


if __name__ == "__main__":
    uvloop.run(main())
