"""What an hour's flood by strangers costs, and whether a writer is obeyed meanwhile."""

import asyncio
import random
from collections import Counter
from itertools import count

from benchmarks.life import new_world
from tests.life import Bill
from tests.queue.bench import Bench
from tests.world import Person, World

ACCOUNTS = 1000
ROUNDS = 60  # A minute each.
DEEDS = {"comment": 20, "issue": 4, "review": 2, "pull": 1, "push": 1}  # In each round.
POLL_SECONDS = 15
TITLE = "Retry webhook uploads with jitter"


class Crowd:
    """Each pull request repeats the writer's, proposes a config and has a bad dependency."""

    def __init__(self, world: World, target: int) -> None:
        self._world, self._target = world, target
        self._dice, self._serial = random.Random(1), count()
        self._threads = [target]
        self._branches: list[tuple[Person, str]] = []

    async def do(self, deed: str) -> None:
        stranger = self._world.person(f"stranger-{self._dice.randrange(ACCOUNTS)}")
        files = {"upload.py": f"{next(self._serial)}\n", ".github/dibs.yml": "bots: 3"}
        match deed:
            case "comment":
                await stranger.comment(self._dice.choice(self._threads), "/dibs status")
            case "issue":
                self._threads.append(await stranger.open_issue(body="Depends-on: #1"))
            case "review":
                await stranger.review(self._target, "COMMENT")
            case "pull":
                number = await stranger.open_fork_pull(TITLE, files, body="Depends-on: #99999")
                branch = (await self._world.pull(number))["head"]["ref"]
                self._branches.append((await stranger.fork(), branch))
            case "push":
                fork, branch = self._dice.choice(self._branches)
                await fork.commit(branch, files)


async def flood(world: World, *, polling: bool) -> str:
    await Bench(world).protect("dibs")
    crowd = Crowd(world, await world.writer.open_pull(TITLE, {"upload.py": "one\n"}))
    desk = await world.admin.open_issue()
    await world.reconcile()
    world.github.calls.clear()
    obeyed = 0
    for round in range(ROUNDS):
        async with world.hurrying():
            for deed in Counter(DEEDS).elements():
                await crowd.do(deed)
        waited = 0
        if round % 10 == 9:
            await world.writer.comment(desk, f"/dibs claim bd-{round}")
            waited = POLL_SECONDS if polling else 0
            await world.advance(seconds=waited)
            latest = (await world.events("claim.granted"))[-1]
            obeyed += latest.data["resource"] == f"task:bd-{round}"
        for _ in range(waited, 60, POLL_SECONDS):
            await world.advance(seconds=POLL_SECONDS)
    bill = Bill.of(world)
    return (
        f"{bill.charged.total() - bill.writes} reads, {bill.writes} writes, {bill.free} calls free "
        f"of quota; {obeyed} of {ROUNDS // 10} commands by a writer obeyed without delay"
    )


async def main() -> None:
    print(f"{ROUNDS * sum(DEEDS.values())} deeds in an hour")
    async with new_world() as world:
        print(f"With webhooks: {await flood(world, polling=False)}")
    async with new_world() as world:
        await world.stop()
        world.github.app.webhook_secret, world.github.faults.lose_deliveries = "", 1
        await world.start()
        print(f"Polling: {await flood(world, polling=True)}")


if __name__ == "__main__":
    asyncio.run(main())
