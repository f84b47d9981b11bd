"""Whatever happens, the base rests only on tested trees of eligible heads, and all are answered."""

import os
import random

import pytest

from bot.queue.candidates import is_candidate

STEPS = 45


class Chaos:
    def __init__(self, world, bench, seed):
        self.world, self.bench, self.dice = world, bench, random.Random(seed)
        self.asked = set()  # Queued, and not withdrawn since.
        self.objected = set()
        self.outside_tips = set()
        self.merged = set()

    async def run(self):
        self.bench.holding = True
        await self.push_to_base()
        actions = {
            self.arrive: 8,
            self.end_a_build: 10,
            self.push: 2,
            self.withdraw: 1,
            self.object: 1,
            self.push_to_base: 1,
            self.lose_an_answer: 1,
            self.restart: 0.5,
            self.wait: 2,
        }
        for action in self.dice.choices(list(actions), list(actions.values()), k=STEPS):
            self.world.github.faults.lose_deliveries = self.dice.choice([0, 0, 0, 0.5])
            self.world.github.faults.repeat_deliveries = 0.1
            await action()
            await self.check()
        self.world.github.faults.clear()
        for number in list(self.objected):
            await self.world.admin.review(number)
            self.objected.discard(number)
        for _ in range(4):
            await self.world.reconcile()
            await self.bench.release()
            await self.check()

    async def check(self):
        world = self.world
        for number in await world.merged(*(self.asked | self.objected) - self.merged):
            assert number not in self.objected
            self.merged.add(number)
        landed = [event.data["pull"] for event in await world.events("queue.landed")]
        assert len(landed) == len(set(landed))
        assert set(landed) <= self.merged
        tip = await world.admin.tip()
        if tip not in self.outside_tips and not await self.in_mid_batch():
            assert await self.bench.base_is_tested()

    async def in_mid_batch(self):
        """GitHub failed between two merges, and Dibs has still to carry on."""
        return await self.world.db.value("SELECT state ?| '{merging, half_landed}' FROM queues")

    async def open_one(self):
        candidates = sorted(self.asked - self.merged)
        # Changing a member of a batch that is half landed is the rule's one exception.
        return (
            self.dice.choice(candidates) if candidates and not await self.in_mid_batch() else None
        )

    async def arrive(self):
        name = next(self.world.names)
        files = self.dice.choice(
            [{name: "fine\n"}] * 5 + [{name: "CLASHES NEWS\n"}, {"shared.txt": f"{name}\n"}]
        )
        number = await self.world.writer.open_pull(files=files, branch=name)
        self.asked.add(number)
        await self.bench.queue(number)

    async def end_a_build(self):
        if running := [job for job in self.bench.ci.running if is_candidate(job.branch)]:
            outcome = self.dice.choice([None] * 8 + ["failure", "cancelled"])
            await self.bench.finish(self.dice.choice(running), outcome)

    async def push(self):
        if number := await self.open_one():
            await self.world.writer.push(number, {next(self.world.names): "more\n"})

    async def withdraw(self):
        if number := await self.open_one():
            self.world.github.faults.lose_deliveries = 0
            await self.world.writer.comment(number, "/dibs unqueue")
            if not await self.world.merged(number):
                self.asked.discard(number)

    async def object(self):
        if number := await self.open_one():
            self.objected.add(number)
            await self.world.admin.review(number, "REQUEST_CHANGES")

    async def push_to_base(self):
        if not await self.in_mid_batch():
            news = {"NEWS": next(self.world.names)}
            self.outside_tips.add(await self.world.admin.commit("main", news))

    async def lose_an_answer(self):
        self.world.github.faults.fail("PUT", "/merge$", after_effect=self.dice.random() < 0.5)

    async def restart(self):
        await self.world.restart()

    async def wait(self):
        await self.world.advance(minutes=self.dice.choice([1, 6]))


@pytest.mark.parametrize("seed", range(int(os.environ.get("DIBS_SEEDS", 2))))
async def test_the_base_rests_on_tested_trees_and_everyone_is_answered(world, bench, seed):
    chaos = Chaos(world, bench, seed)
    await chaos.run()

    for number in chaos.asked - chaos.merged:
        assert "**Ejected.**" in "".join(await world.news(number))
    assert chaos.merged
    assert await world.db.value("SELECT count(*) FROM entries") == 0
    assert bench.ci.running == []
