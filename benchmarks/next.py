"""`next` over HTTP, with a small and a large backlog: `python -m benchmarks.next`."""

import asyncio
import random
from datetime import timedelta
from time import perf_counter
from typing import Any

import uvloop

from benchmarks.rig import Rig, running, spread
from bot.commands import table
from bot.sandbox import issues
from handlers.api import contract

BACKLOGS = (20, 5000)
ROUNDS = 60
CROWD = 32
REPOSITORY = "old/shop"


async def install_on_backlog(rig: Rig, size: int) -> None:
    """Old issues of every priority, of which a stranger wrote a third."""
    github, dice = rig.github, random.Random(0)
    repository = await github.add_repository(REPOSITORY, roles={"writer": "write"})
    authors = [github.add_account(login, "User") for login in ("writer", "writer", "stranger")]
    for number in range(size):
        body = f"It fails in `src/part{number % 50}/main.py`.\n\n" + "Some more words. " * 50
        issue = issues.open_issue(github, repository, dice.choice(authors), "Fix it", body)
        label = issues.ensure_label(github, repository, f"P{dice.randrange(5)}")
        issues.set_labels(github, issue, issue.user, [label])
        issue.updated_at -= timedelta(days=1)
    github.install("old", [REPOSITORY])


async def ask(rig: Rig, command: type[table.Command], agent: str = "", **body: object) -> Any:
    url = rig.servers[0] + contract.path(command, REPOSITORY)
    headers = {"Authorization": f"Bearer {rig.writer.token}"}
    async with rig.session.post(url, json=body | {"as": agent}, headers=headers) as response:
        response.raise_for_status()
        return await response.json()


async def timed(rig: Rig, agent: str = "", **body: object) -> tuple[float, object]:
    start = perf_counter()
    answer = await ask(rig, table.Next, agent, **body)
    return perf_counter() - start, answer["task"]


def reads(rig: Rig) -> int:
    """Of issues, by Dibs."""
    return sum(call.path.endswith(("/graphql", "/issues")) for call in rig.github.calls)


async def measure(rig: Rig, size: int) -> None:
    await install_on_backlog(rig, size)
    start, before = perf_counter(), reads(rig)
    await rig.until("SELECT count(*) = 2 FROM adoptions WHERE done")
    print(f"{size} issues: adopted in {perf_counter() - start:.1f} s, {reads(rig) - before} reads")
    await ask(rig, table.Claim, "neighbour", path=["src/part1/**", "src/part2/**"])

    times, before = [], reads(rig)
    for _ in range(ROUNDS):
        seconds, task = await timed(rig, "solo")
        times.append(seconds)
        await ask(rig, table.Release, "solo", task=task)
    print(f"  one agent: {spread(times)}; {(reads(rig) - before) / ROUNDS:.1f} reads each")
    times = [(await timed(rig, label=["none"], dry_run=True))[0] for _ in range(ROUNDS)]
    print(f"  nothing ready: {spread(times)}")

    before = reads(rig)
    crowd = await asyncio.gather(*(timed(rig, f"agent-{n}") for n in range(CROWD)))
    granted = [task for _, task in crowd if task]
    assert len(set(granted)) == len(granted)
    print(
        f"  {CROWD} at once: {spread([seconds for seconds, _ in crowd])}; "
        f"{len(granted)} different tasks, {reads(rig) - before} reads in all"
    )


async def main() -> None:
    for size in BACKLOGS:
        async with running() as rig:
            await measure(rig, size)


if __name__ == "__main__":
    uvloop.run(main())
