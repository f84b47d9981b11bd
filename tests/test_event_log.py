import asyncio
import random
from contextlib import suppress
from datetime import timedelta

import asyncpg
import pytest

from bot import events, installations
from bot.app import App
from bot.commands.results import Event
from bot.people import Agent
from bot.repo import Repo
from bot.store import database


@pytest.fixture
async def repo(database_url, clock):
    async with database.connect(database_url) as db:
        app = App(db, github=None, git=None, clock=clock)
        await installations.introduce(app, 1, 1, "acme/shop")
        yield await Repo.load(app, 1)


async def test_the_log_cannot_be_rewritten(repo):
    async with repo.change() as change:
        change.log("claim.granted", task="7")

    for statement in ("UPDATE events SET kind = 'x'", "DELETE FROM events", "TRUNCATE events"):
        with pytest.raises(asyncpg.RaiseError, match="append-only"):
            await repo.db.run(statement)
    assert await events.after(repo.db, repo.id, 0) == [
        Event(1, repo.now, "claim.granted", {"task": "7"})
    ]


async def test_a_reader_misses_nothing_while_writers_commit_and_roll_back(repo):
    async def write(writer):
        for step in range(12):
            with suppress(LookupError):
                async with repo.change() as change:
                    change.log("began", writer=writer, step=step)
                    change.log("ended", writer=writer, step=step)
                    if step % 3 == 0:
                        await change.flush()
                        raise LookupError

    writers = asyncio.gather(*map(write, range(6)))
    read, finished = [], False
    while not finished:
        finished = writers.done()
        read += await events.after(repo.db, repo.id, read[-1].id if read else 0)
    await writers

    assert [event.id for event in read] == list(range(1, 6 * 8 * 2 + 1))
    assert [event.data for event in read[::2]] == [event.data for event in read[1::2]]


async def test_the_indexes_find_what_reading_along_finds(repo, clock, monkeypatch):
    dice = random.Random(0)
    kinds = ["claim.granted", "claim.ended", "gate.added", "queue.planned", "queue.landed"]
    about = [
        *({key: 7} for key in ("pull", "thread", "earlier", "later")),
        *({key: ["7", "bd-1"]} for key in ("blocks", "tasks")),
        *({"resource": f"task:{task}"} for task in ("7", "bd-1", "ada")),
        *({"agent": agent} for agent in (Agent("ada", "", 7), Agent("ben", "ada"))),
        {"pulls": [6, 7], "by": None},
        {"by": "ada"},
    ]
    for _ in range(10):
        clock.advance(minutes=25)
        async with repo.change() as change:
            for data in about:
                change.log(dice.choice(kinds), **data)

    for _ in range(100):
        wanted = events.Filter(
            dice.choice([(), (), ("cl", "claim.e"), ("queue",), ("queue.planned", "gate")]),
            dice.choice([None, None, "7", "bd-1"]),
            dice.choice([None, None, "ada"]),
            dice.choice([None, repo.now - timedelta(minutes=dice.randrange(200))]),
        )
        asked = repo.db, repo.id, wanted, range(dice.randrange(20), 125), dice.choice([3, 200])
        newest = dice.random() < 0.5
        along = await events.search(*asked, newest=newest)
        with monkeypatch.context() as far:
            far.setattr(events, "NEAR", 4)
            far.setattr(events, "MOST_OUT_OF_ORDER", timedelta(0))
            assert await events.search(*asked, newest=newest) == along, wanted
