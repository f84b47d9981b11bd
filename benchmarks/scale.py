"""1,000 repositories at 100 events a second: `python -m benchmarks.scale`."""

import asyncio
import random
from collections import deque
from time import perf_counter

import click
import uvloop

from benchmarks.estate import Estate, Site, estate
from benchmarks.rig import DIBS, Rig, prepared, spread
from bot import vitals
from bot.clock import Clock

DELIVERIES = "SELECT count(*) FROM deliveries"


async def work(people: Estate, rate: float, seconds: int) -> list[float]:
    """People act at random moments, whether or not Dibs keeps up. Returns how long each waited."""
    chance, waits = random.Random(1), []
    # A repository rests between acts, so that what is heard of it belongs to one of them.
    resting = deque(chance.sample(people.sites, len(people.sites)))

    async def act(site: Site) -> None:
        waits.append(await people.time_next_act(site))
        resting.append(site)

    moment = begun = perf_counter()
    async with asyncio.TaskGroup() as group:
        while (moment := moment + chance.expovariate(rate)) < begun + seconds:
            await asyncio.sleep(moment - perf_counter())
            if not resting:
                raise click.ClickException("Every repository awaits a decision: lower --rate.")
            group.create_task(act(resting.popleft()))
    return waits


async def watch_backlog(rig: Rig, people: Estate, seen: list[int]) -> None:
    while True:
        signs = await vitals.read(rig.db, Clock().now())
        seen.append(signs.jobs_due + signs.deliveries_waiting + len(people.awaited))
        await asyncio.sleep(1)


async def measure(repositories: int, rate: float, seconds: int) -> None:
    async with prepared(patience=seconds + 900) as rig, estate(rig, repositories) as people:
        start = perf_counter()
        async with rig.serving(DIBS, "serve") as server:
            rig.github.webhook_url = f"{server.url}/webhook"
            await people.until_taken_up()
            print(f"{repositories} repositories are taken up in {perf_counter() - start:.0f} s")

            before, spent, backlog = await rig.db.value(DELIVERIES), rig.cpu_seconds(server), []
            start = perf_counter()
            watching = asyncio.create_task(watch_backlog(rig, people, backlog))
            waits = await work(people, rate, seconds)
            watching.cancel()
            took = perf_counter() - start
            events, half = await rig.db.value(DELIVERIES) - before, len(backlog) // 2
            print(f"A second: {events / took:.0f} events, {len(waits) / took:.0f} decisions")
            print(f"From a person's act to the decision: {spread(waits)}")
            print(f"Backlog in each half: at most {max(backlog[:half])} and {max(backlog[half:])}")
            print(f"Peak memory: {server.peak_megabytes:.0f} MB")
            for name, used in (rig.cpu_seconds(server) - spent).items():
                print(f"{name}: {used / took:.2f} cores")


@click.command()
@click.option("--repositories", default=1000)
@click.option("--rate", default=24.0, help="People's acts a second.")
@click.option("--seconds", default=330, help="The default takes in a round of reconciles.")
def main(repositories: int, rate: float, seconds: int) -> None:
    uvloop.run(measure(repositories, rate, seconds))


if __name__ == "__main__":
    main()
