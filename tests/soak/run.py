"""One seed of the soak: rounds of work under faults, with lulls in which all is checked."""

import asyncio
import random
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from datetime import timedelta

import aiohttp
import asyncpg
from aiohttp.test_utils import RawTestServer

from bot.sandbox import Sandbox
from bot.store import database, jobs
from bot.store.embedded import embedded_postgres
from bot.store.embedded.address import listening_process
from handlers.playground import REPOSITORY, manifest, settings_for
from tests.soak import checks
from tests.soak.agents import Agent, Board
from tests.soak.base import Base
from tests.soak.fleet import Fleet
from tests.soak.mishaps import Mishaps
from tests.soak.record import Record
from tests.soak.shared import SharedClock
from tests.soak.shop import Shop
from tests.world import WORKFLOW, WORKFLOW_PATH

ROUND = timedelta(minutes=5)
LULL = [ROUND, *[timedelta(hours=1)] * 4, ROUND]  # Shed writes wait for each hour's budget.
LAST_LULL = [*LULL, timedelta(days=1), ROUND]  # An idle slot is kept for a day.
PULLS_PER_STORM = 125
STALLED_AFTER = 40  # Rounds in which no pull request ends.
POLL_SECONDS = 0.02
PATIENCE_SECONDS = 200
DATABASE_DOWN = *database.OUTAGE, asyncpg.PostgresError, asyncpg.InternalClientError
LOGINS = "ada", "ben", "cai", "dev"
TRIGGERS = "{pull_request: null, push: {branches: ['dibs/*/build-*']}}"
CONFIGS = "", "", "queue: {method: merge}", "queue: {landing: fast-forward, candidates: branch}"


@dataclass(frozen=True)
class Terms:
    seed: int
    pulls: int = 500
    agents: int = 32
    pace: float = 0.3  # The chance, in each round, of a strike at a landing and of another upset.
    broken: str | None = None  # A safeguard.


async def soak(terms, folder):
    """Returns the record of it."""
    async with AsyncExitStack() as stack:
        run = Soak(terms, folder)
        await run.set_up(stack)
        async with asyncio.TaskGroup() as group:
            supervising = group.create_task(run.supervise())
            try:
                await run.play()
            except TimeoutError:
                run.record.violate("error", f"Dibs never came to rest in round {run.rounds}")
            supervising.cancel()
        run.mishaps.tally()
        return run.record


class Soak:
    def __init__(self, terms, folder):
        self.terms, self.seed, self.folder = terms, terms.seed, folder
        self.clock, self.record, self.rounds = SharedClock(), Record(), 0

    async def set_up(self, stack):
        enter, terms = stack.enter_async_context, self.terms
        url = await enter(embedded_postgres(self.folder / "data"))
        self.db = await enter(database.connect(url))
        # Only programs crash here, and the system keeps what they have written.
        await self.db.run("ALTER SYSTEM SET fsync = off")
        await self.db.run("SELECT pg_reload_conf()")

        github = await enter(Sandbox(self.folder / "github", manifest(), now=self.clock.now))
        self.github, github.faults.dice = github, self._dice("sandbox")
        for login in LOGINS:
            github.add_user(login)
        files = {WORKFLOW_PATH: WORKFLOW.replace("pull_request", TRIGGERS)}
        files[".github/dibs.yml"] = CONFIGS[self.seed % len(CONFIGS)]
        roles = dict.fromkeys(LOGINS, "write")
        self.shop = Shop(github, await github.add_repository(REPOSITORY, files=files, roles=roles))
        self.base = Base(self.shop, self._dice("ci"))

        settings = replace(settings_for(github, url, self.folder), paced=True)
        session, log = await enter(aiohttp.ClientSession()), self.folder / "dibs.log"
        dice = self._dice("balancer")
        self.fleet = Fleet(settings, self.clock, session, self.record, dice, terms.broken, log)
        balancer = await enter(RawTestServer(self.fleet.pass_on_delivery))
        stack.callback(self.fleet.stop)
        github.webhook_url = str(balancer.make_url("/"))

        self.mishaps = Mishaps(self, self._dice("mishaps"), terms.pace)
        self.board = Board(self.shop, github.account(LOGINS[0]), terms.pulls, terms.agents // 2)
        self.agents = [Agent(self, f"a{n}", LOGINS[n % len(LOGINS)]) for n in range(terms.agents)]
        self._lives = {agent: agent.life() for agent in self.agents}

    async def play(self):
        await self._settle()
        self.github.install("acme", [REPOSITORY])
        await self._settle()
        pulls = self.terms.pulls
        # The last storm ends with work of every stage still under way.
        for goal in [
            *range(PULLS_PER_STORM, pulls, PULLS_PER_STORM),
            pulls - len(self.agents) // 2,
        ]:
            self.mishaps.begin()
            on_course = await self._work_until(goal, storming=True)
            self.mishaps.end()
            await self._lull(LULL, checks.AT_ANY_LULL)
            if self.record.violations:
                return
            if not on_course:
                break
        if not await self._work_until(pulls, storming=False):
            for agent in self._lives:
                number = agent.pull and agent.pull.number
                self.record.violate(
                    "all answered", f"{agent.name} is at `{agent.doing}`, #{number}"
                )
        await self._lull(LAST_LULL, checks.AT_THE_END)

    def push_to_main(self):
        self.shop.push(self.github.account(LOGINS[0]), "main", {"NEWS": str(self.clock.now())})

    def postmaster(self):
        return listening_process(self.folder / "data" / "postgres")

    async def _work_until(self, goal, *, storming):
        """Until so many pull requests have ended. False if that has stalled."""
        ended, ended_in = None, self.rounds
        while ended != goal and self.rounds < ended_in + STALLED_AFTER:
            self.rounds += 1
            self.clock.advance(ROUND)
            self.board.refill(taken=self.record.holders)
            self.mishaps.round(storming)
            await self.base.end_some_jobs()
            await asyncio.gather(*map(self._turn, list(self._lives)))
            await self._settle()
            now = min(goal, self.record.outcomes["merged"] + self.record.outcomes["given up"])
            if now != ended:
                ended, ended_in = now, self.rounds
        return ended == goal

    async def _turn(self, agent):
        try:
            await anext(self._lives[agent])
        except StopAsyncIteration:
            del self._lives[agent]

    async def _lull(self, waits, due):
        for wait in waits:
            self.clock.advance(wait)
            await self._settle()
        for check in due:
            async for detail in check(self):
                self.record.violate(check.__name__.replace("_", " "), detail)

    async def _settle(self):
        """Return once nobody has anything left to do at this time."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not await self._is_quiet() or self.mishaps.serve_late_calls():  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)

    async def _is_quiet(self):
        if self.github.busy or self.mishaps.unnoticed or not self.fleet.is_whole:
            return False
        calls, delivered = len(self.github.calls), len(self.record.deliveries)
        with suppress(*DATABASE_DOWN):
            # What happened during the query may have left a job that the query did not see.
            return not (
                await jobs.busy(self.db, self.clock.now())
                or self.github.busy
                or (calls, delivered) != (len(self.github.calls), len(self.record.deliveries))
            )
        return False

    async def supervise(self):
        while True:
            self.fleet.restart_the_dead()
            with suppress(*DATABASE_DOWN):
                await self.mishaps.time_out_the_frozen()
            await asyncio.sleep(POLL_SECONDS)

    def _dice(self, purpose):
        return random.Random(f"{self.seed} {purpose}")
