"""`dibs demo`: eight agents on one repository, with the real app, real git and real CI runs."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import httpx
from rich.console import Console

from bot.sandbox.client import User
from handlers.demo import encore, shop, story
from handlers.demo.agents import Agent
from handlers.demo.stage import Stage
from handlers.playground import REPOSITORY, playground

TIME_LIMIT_SECONDS = 300
VIEWER_AWAITED_SECONDS = 60
PAUSE_SECONDS = 1.5


async def run_demo(*, narrate_on_stderr: bool) -> dict[str, object]:
    started = time.monotonic()
    async with _stage(Console(stderr=narrate_on_stderr)) as stage:
        agents = await _cast(stage, story.NAMES)
        try:
            async with asyncio.timeout(TIME_LIMIT_SECONDS):
                await story.play(stage, agents)
        except TimeoutError:
            stage.check(f"the demo ends within {TIME_LIMIT_SECONDS} seconds", False)
        merged = [
            agent.pull for agent in agents.values() if agent.pull and await stage.merged(agent)
        ]
    ok, seconds = all(stage.checks.values()), round(time.monotonic() - started, 1)
    verdict = "[green]It all went as it should" if ok else "[red]Something went wrong"
    stage.console.print(f"\n{verdict}[/], in {seconds} seconds.", highlight=False)
    return {
        "ok": ok,
        "seconds": seconds,
        "agents": len(agents),
        "merged": merged,
        "checks": stage.checks,
    }


async def run_with_dashboard() -> None:
    """It runs until it is cancelled."""
    async with _stage(Console()) as stage:
        server, say = stage.playground.server, stage.console.print
        address = f"The dashboard is at {server.url}/r/{REPOSITORY}"
        say(f"\n{address}", soft_wrap=True)
        say("Sign in as [bold]admin[/]. The agents start when you do, or in a minute.")
        until = time.monotonic() + VIEWER_AWAITED_SECONDS
        while not server.feed.followers and time.monotonic() < until:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        stage.pause = PAUSE_SECONDS
        await story.play(stage, await _cast(stage, story.NAMES))
        await encore.play(stage, await _cast(stage, encore.NAMES))
        say(f"\n{address}", soft_wrap=True)
        say("A gate there waits for you. Ctrl-C stops the demo and deletes it.")
        await asyncio.Future()


@asynccontextmanager
async def _stage(console: Console) -> AsyncIterator[Stage]:
    console.width = min(console.width, 100)
    console.print("Starting Dibs, PostgreSQL and a local stand-in for GitHub…")
    async with playground(shop.START) as running, httpx.AsyncClient(trust_env=False) as http:
        url = f"{running.github.api_url}/repos/{REPOSITORY}"
        yield Stage(running, User(http, url, "admin", running.tokens["admin"]), console)


async def _cast(stage: Stage, names: Sequence[str]) -> dict[str, Agent]:
    running, writer = stage.playground, stage.user("writer")
    agents = {name: Agent(name, writer, running.folder / "agents" / name) for name in names}
    await asyncio.gather(*(a.clone(running.repository.clone_url) for a in agents.values()))
    return agents
