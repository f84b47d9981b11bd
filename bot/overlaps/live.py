"""Each process's indexes, which follow the stored work."""

import asyncio
from dataclasses import dataclass, field

from bot.overlaps import store
from bot.overlaps.index import Index
from bot.repo import Repo

LOADED_AT_ONCE = 100  # Other requests get their turn in between.


@dataclass
class _Follower:
    index: Index = field(default_factory=Index)
    revision: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


async def index(repo: Repo) -> Index:
    follower: _Follower = repo.app.indexes.get(repo.id) or _Follower()
    repo.app.indexes[repo.id] = follower
    async with follower.turn:
        while True:
            batch = await store.revised(repo.db, repo.id, follower.revision, LOADED_AT_ONCE)
            for stored in batch:
                if stored.work:
                    follower.index.put(stored.work)
                else:
                    follower.index.remove(str(stored.number))
                follower.revision = stored.revision
            if len(batch) < LOADED_AT_ONCE:
                return follower.index
