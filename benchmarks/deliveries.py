"""Deliveries per second, beside Probot's: `python -m benchmarks.deliveries`."""

import asyncio
import subprocess
from contextlib import AsyncExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from time import perf_counter

import uvloop

from benchmarks import sender
from benchmarks.rig import DIBS, Rig, Webhook, prepared

PEER = Path(__file__).with_name("probot")
PULLS = 20
ROUNDS = 3
LOADS = {1: 1000, 64: 15_000}  # Senders, and the deliveries that they share.
SERVERS = {
    "Probot": (PEER / "node_modules/.bin/probot", "run", PEER / "app.js"),
    "dibs serve --only web": (DIBS, "serve", "--only", "web"),
    "dibs serve": (DIBS, "serve"),
}
ALL_ROUTED = "SELECT NOT EXISTS (SELECT FROM deliveries WHERE NOT handled)"


async def rate(server: str, webhooks: list[Webhook], senders: int, total: int) -> float:
    unsent = islice(cycle(webhooks), total)

    async def keep_sending() -> None:
        async with sender.connected(server) as send:
            for webhook in unsent:
                await send(webhook)

    start = perf_counter()
    await asyncio.gather(*(keep_sending() for _ in range(senders)))
    return total / (perf_counter() - start)


async def compare(rig: Rig, webhooks: list[Webhook], log_level: str) -> None:
    """They take turns, so that a slow spell of the machine falls on all of them."""
    settings = {"LOG_LEVEL": log_level, "NODE_ENV": "production", "WEBHOOK_PATH": "/webhook"}
    rates = {(senders, name): [] for senders in LOADS for name in SERVERS}
    for _ in range(ROUNDS):
        for name, command in SERVERS.items():
            async with AsyncExitStack() as stack:
                server = await stack.enter_async_context(rig.serving(*command, **settings))
                if name == "dibs serve":
                    await rig.until(ALL_ROUTED)
                await rate(server.url, webhooks, 64, 3000)  # Node compiles what gets hot.
                for senders, total in LOADS.items():
                    rates[senders, name].append(await rate(server.url, webhooks, senders, total))
                if name == "dibs serve":
                    await rig.until(ALL_ROUTED)
    for (senders, name), runs in rates.items():
        ratio = median(runs) / median(rates[senders, "Probot"])
        print(
            f"log level {log_level}, {senders} at a time, {name}: {median(runs):.0f}/s "
            f"({min(runs):.0f} to {max(runs):.0f}), {ratio:.2f} of Probot's"
        )


async def main() -> None:
    async with prepared(patience=900) as rig:
        async with rig.intercepting() as held:
            for number in range(PULLS):
                await rig.open_pull(f"topic-{number}")
        webhooks = [webhook for webhook in held if webhook.event == "pull_request"]
        print(f"pull_request payloads of {len(webhooks[0].body) / 1000:.0f} kB")
        for log_level in ("info", "warn"):
            await compare(rig, webhooks, log_level)
        sent = 2 * 2 * ROUNDS * (3000 + sum(LOADS.values()))
        routed = await rig.db.value("SELECT count(*) FROM deliveries WHERE error IS NULL")
        if routed != sent:
            raise SystemExit(f"{routed} of {sent} deliveries were routed.")


if __name__ == "__main__":
    subprocess.run(["npm", "ci", "--silent", "--ignore-scripts"], cwd=PEER, check=True)
    uvloop.run(main())
