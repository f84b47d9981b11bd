"""Deliveries per second: `python -m benchmarks.deliveries`."""

import asyncio
from itertools import cycle, islice
from time import perf_counter

import uvloop

from benchmarks.rig import Rig, Webhook, running, spread

PULLS = 20
LOADS = {1: 1000, 32: 10_000}  # Senders, and the deliveries that they share.


async def measure(rig: Rig, webhooks: list[Webhook], senders: int, total: int) -> None:
    unsent, waits = islice(cycle(webhooks), total), []

    async def send() -> None:
        for webhook in unsent:
            sent = perf_counter()
            await rig.deliver(webhook)
            waits.append(perf_counter() - sent)

    start = perf_counter()
    await asyncio.gather(*(send() for _ in range(senders)))
    acknowledged = perf_counter() - start
    await rig.until("SELECT NOT EXISTS (SELECT FROM deliveries WHERE NOT handled)")
    routed = perf_counter() - start
    print(
        f"{senders} at a time: {total / acknowledged:.0f}/s acknowledged, "
        f"{total / routed:.0f}/s routed; time to 202: {spread(waits)}"
    )


async def main() -> None:
    async with running() as rig:
        async with rig.intercepting() as held:
            for number in range(PULLS):
                await rig.open_pull(f"topic-{number}")
        webhooks = [webhook for webhook in held if webhook.event == "pull_request"]
        print(f"pull_request payloads of {len(webhooks[0].body) / 1000:.0f} kB")
        for senders, total in LOADS.items():
            await measure(rig, webhooks, senders, total)
        routed = await rig.db.value("SELECT count(*) FROM deliveries WHERE error IS NULL")
        if routed != sum(LOADS.values()):
            raise SystemExit(f"{routed} of {sum(LOADS.values())} deliveries were routed.")


if __name__ == "__main__":
    uvloop.run(main())
