"""Reading from GitHub the tasks that are about to be offered.

Webhooks come late or never, and none that Dibs gets tells of a new blocker. So a task is offered
only if it was read after the request came. Callers who ask at once share one round of reading.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from bot.backlog import adoption, choice, recent, store
from bot.backlog.store import Wish
from bot.people import Agent
from bot.repo import Repo
from bot.threads.observe import look_at_many, observe_many

# Nor does any tell that a link was removed, or that a blocker in another repository closed.
BLOCKED_READ_PER_ROUND = 15


class Lookout:
    """One for each repository in each process."""

    def __init__(self) -> None:
        self._askers: list[tuple[Agent, Wish]] = []
        self._turn = asyncio.Lock()
        self._upcoming: asyncio.Task[set[int]] | None = None

    @classmethod
    async def of(cls, repo: Repo) -> "Lookout":
        async def new() -> Lookout:
            return cls()

        return await repo.app.recall((repo.id, "lookout"), new, timedelta(days=1))

    @contextmanager
    def serving(self, agent: Agent, wish: Wish) -> Iterator[None]:
        """Until the caller has its task, each round reads one for it."""
        self._askers.append((agent, wish))
        try:
            yield
        finally:
            self._askers.remove((agent, wish))

    async def read(self, repo: Repo) -> set[int]:
        """The threads that were read by a round that began after this call."""
        self._upcoming = self._upcoming or asyncio.create_task(self._round(repo))
        return await asyncio.shield(self._upcoming)

    async def _round(self, repo: Repo) -> set[int]:
        async with self._turn:
            self._upcoming = None
            while not await adoption.advance(repo):
                pass
            read: set[int] = set()
            wanted = await recent.unseen(repo) | await self._likely(repo)
            wanted.update(await store.longest_blocked(repo.db, repo.id, BLOCKED_READ_PER_ROUND))
            spare = 0
            while wanted:
                await observe_many(repo, await look_at_many(repo, sorted(wanted)))
                read |= wanted
                if wanted := await self._likely(repo) - read:
                    wanted = await self._likely(repo, spare) - read
                spare = 2 * spare + 1  # A run of tasks that prove unready takes few queries.
            return read

    async def _likely(self, repo: Repo, spare: int = 0) -> set[int]:
        """The tasks that the callers would be given, and some to spare."""
        count, found = len(self._askers) + spare, set()
        # Agents differ only in whose paths are their own, so each wish is ranked for its oldest.
        for wish, agent in {wish: agent for agent, wish in reversed(self._askers)}.items():
            found.update(await choice.best(repo.db, repo, agent, wish, count))
        return found
