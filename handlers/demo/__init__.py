"""`dibs demo`: eight agents on one repository, with the real app, real git and real CI runs."""

import asyncio
import time

import httpx
from rich.console import Console

from bot.sandbox.client import User
from handlers.demo import shop, story
from handlers.demo.agents import Agent
from handlers.demo.stage import Stage
from handlers.playground import REPOSITORY, playground

TIME_LIMIT_SECONDS = 300


async def run_demo(*, narrate_on_stderr: bool) -> dict[str, object]:
    started = time.monotonic()
    console = Console(stderr=narrate_on_stderr)
    console.width = min(console.width, 100)
    console.print("Starting Dibs, PostgreSQL and a local stand-in for GitHub…")
    async with playground(shop.START) as running, httpx.AsyncClient(trust_env=False) as http:
        url = f"{running.github.api_url}/repos/{REPOSITORY}"
        admin, writer = (
            User(http, url, name, running.tokens[name]) for name in ("admin", "writer")
        )
        agents = {
            name: Agent(name, writer, running.folder / "agents" / name) for name in story.NAMES
        }
        stage = Stage(running, admin, console)
        try:
            async with asyncio.timeout(TIME_LIMIT_SECONDS):
                await asyncio.gather(
                    *(a.clone(running.repository.clone_url) for a in agents.values())
                )
                await story.play(stage, agents)
        except TimeoutError:
            stage.check(f"the demo ends within {TIME_LIMIT_SECONDS} seconds", False)
        merged = [
            agent.pull for agent in agents.values() if agent.pull and await stage.merged(agent)
        ]
    ok, seconds = all(stage.checks.values()), round(time.monotonic() - started, 1)
    verdict = "[green]It all went as it should" if ok else "[red]Something went wrong"
    console.print(f"\n{verdict}[/], in {seconds} seconds.", highlight=False)
    return {
        "ok": ok,
        "seconds": seconds,
        "agents": len(agents),
        "merged": merged,
        "checks": stage.checks,
    }
