"""Briefs and directives over HTTP: `python -m benchmarks.briefs`."""

import asyncio
import random
from time import perf_counter

import uvloop

from benchmarks.rig import Rig, running, spread
from bot.briefing.documents import RULES

SAMPLES = 200
SIZES = ((5, 50), (200, 10_000))  # Rules and decisions.

dice = random.Random(0)
WORDS = ["".join(dice.choices("bcdfgklmnprtvz", k=6)) for _ in range(3000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]  # As in any language.


def prose(words: int) -> str:
    return " ".join(dice.choices(WORDS, WEIGHTS, k=words))


def folder() -> str:
    return f"src/part-{dice.randrange(50)}/"


async def commit_rules(rig: Rig, count: int) -> None:
    call = rig.writer.call
    tip = (await call("GET", "/git/ref/heads/main"))["object"]["sha"]
    headers = ["", f"---\npaths: {folder()}\n---\n", "---\nroles: tester\n---\n"]
    tree = [
        {"path": f"{RULES}/{n}.md", "mode": "100644", "content": headers[n % 3] + prose(80)}
        for n in range(count)
    ]
    made = await call("POST", "/git/trees", tree=tree)
    commit = await call("POST", "/git/commits", message="Rules", tree=made["sha"], parents=[tip])
    await call("PATCH", "/git/refs/heads/main", sha=commit["sha"])
    await rig.until("SELECT count(*) = $1 FROM documents", count)


async def briefs(rig: Rig) -> list[float]:
    """Each is a new agent's first, which is the one that records the most."""
    issues = [str(await rig.writer.open_issue(prose(8))) for _ in range(20)]
    await rig.until("SELECT count(*) = $1 FROM threads", len(issues))
    times = []
    for n in range(SAMPLES):
        start = perf_counter()
        status, _ = await rig.command(
            "brief", agent=f"agent-{n}", task=dice.choice(issues), path=[folder()], role="tester"
        )
        times.append(perf_counter() - start)
        assert status == 200
    return times


async def directives(rig: Rig) -> list[float]:
    """The waiter is on the other process, and the time runs from before `direct` is sent."""
    await rig.command("gate add", blocks=["bd-1"])
    times = []
    for n in range(SAMPLES // 2):
        await rig.command("ack", agent="waiter")
        waiter = asyncio.create_task(rig.command("wait", server=1, agent="waiter", task="bd-1"))
        await asyncio.sleep(0.05)
        start = perf_counter()
        await rig.command("direct", to="waiter", text=f"Step {n}")
        assert (await waiter)[1]["updates"]
        times.append(perf_counter() - start)
    return times


async def main() -> None:
    for rules, notes in SIZES:
        async with running(processes=2, patience=900) as rig:
            await commit_rules(rig, rules)
            for _ in range(notes):
                await rig.command("note", text=prose(15), path=[folder()])
            print(f"{rules} rules, {notes} decisions. A brief: {spread(await briefs(rig))}")
            print(f"  A directive to a waiting agent: {spread(await directives(rig))}")


if __name__ == "__main__":
    uvloop.run(main())
