"""Many repositories in the sandbox, and a writer at work in all of them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import cycle, islice
from time import perf_counter

import asyncpg

from benchmarks.rig import Rig
from bot import vitals
from bot.change import EVENTS_CHANNEL
from bot.clock import Clock
from bot.sandbox import Repository

REPOSITORIES_PER_OWNER = 5
FILES = {
    ".github/workflows/ci.yml": """
on: pull_request
jobs:
  tests: {runs-on: ubuntu-latest, steps: [{run: "true"}]}
"""
}


class Site:
    """One repository, with an issue and a branch for it."""

    def __init__(self, rig: Rig, repository: Repository) -> None:
        self.rig, self.repository, self.pull = rig, repository, 0
        # Each makes Dibs decide. CI's events, and the echoes of Dibs's writes, come with them.
        acts = (self.open_draft, self.close_draft, self.claim, self.release)
        self.acts = islice(cycle(acts), len(rig.github.repositories) % 2 * 2, None)

    async def call(self, method: str, path: str, **body: object) -> dict:
        url = f"{self.rig.github.api_url}/repos/{self.repository.full_name}{path}"
        headers = {"Authorization": f"Bearer {self.rig.writer.token}"}
        async with self.rig.session.request(method, url, json=body, headers=headers) as reply:
            reply.raise_for_status()
            return await reply.json()

    async def prepare(self) -> None:
        main = self.repository.git.resolve("main")
        await self.call("POST", "/git/refs", ref="refs/heads/retry", sha=main)
        await self.call("PUT", "/contents/pay.py", branch="retry", message="Add", content="bmV3")
        await self.call("POST", "/issues", title="Payments fail")

    async def open_draft(self) -> None:
        fields = {"title": "Retry payments", "body": "Closes #1", "head": "retry", "base": "main"}
        self.pull = (await self.call("POST", "/pulls", draft=True, **fields))["number"]

    async def close_draft(self) -> None:
        await self.call("PATCH", f"/pulls/{self.pull}", state="closed")

    async def claim(self) -> None:
        await self.call("POST", "/issues/1/comments", body="/dibs claim")

    async def release(self) -> None:
        await self.call("POST", "/issues/1/comments", body="/dibs release")


class Estate:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.sites: list[Site] = []
        self.awaited: dict[int, asyncio.Future[float]] = {}

    async def add_owner(self, owner: str) -> None:
        github, names = self.rig.github, [f"{owner}/{n}" for n in range(REPOSITORIES_PER_OWNER)]
        for name in names:
            repository = await github.add_repository(name, files=FILES, roles={"writer": "write"})
            self.sites.append(Site(self.rig, repository))
            await self.sites[-1].prepare()
        github.install(owner, names)

    async def until_taken_up(self, workers: int = 1) -> None:
        while True:
            signs = await vitals.read(self.rig.db, Clock().now())
            if signs.workers == workers and signs.repositories_active >= len(self.sites):
                return await self.rig.idle()
            await asyncio.sleep(0.5)

    async def time_next_act(self, site: Site) -> float:
        """Until another connection hears that the repository's event log has grown."""
        decided = self.awaited[site.repository.id] = asyncio.Future()
        start = perf_counter()
        await next(site.acts)()
        return await decided - start

    def hear(self, connection: object, pid: int, channel: str, repository: str) -> None:
        if decided := self.awaited.pop(int(repository), None):
            decided.set_result(perf_counter())


@asynccontextmanager
async def estate(rig: Rig, repositories: int) -> AsyncIterator[Estate]:
    people, listener = Estate(rig), await asyncpg.connect(rig.db.url)
    rig.github.ci.script = lambda job: "success"
    try:
        for owner in range(repositories // REPOSITORIES_PER_OWNER):
            await people.add_owner(f"owner-{owner}")
        await listener.add_listener(EVENTS_CHANNEL, people.hear)
        yield people
    finally:
        await listener.close()
