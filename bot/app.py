"""The outside world, as one process of Dibs holds it."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from cachetools import TLRUCache

from bot.clock import Clock
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.github.installations import Identity, read_identity
from bot.store.database import Database


@dataclass
class App:
    db: Database
    github: GitHubApp
    git: GitCache
    clock: Clock
    recent: "TLRUCache[object, tuple[Any, timedelta], datetime]" = field(init=False)
    _identity: Identity | None = None

    def __post_init__(self) -> None:
        self.recent = TLRUCache(10_000, lambda _, kept, now: now + kept[1], self.clock.now)

    async def identity(self) -> Identity:
        self._identity = self._identity or await read_identity(self.github.client)
        return self._identity
