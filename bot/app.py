"""The outside world, as one process of Dibs holds it."""

from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from bot.clock import Clock
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.github.installations import Identity, read_identity
from bot.recent import Recent
from bot.store.database import Database

MAX_INDEXES = 64  # The repositories whose work is kept in memory, to find overlaps in.


@dataclass
class App:
    db: Database
    github: GitHubApp
    git: GitCache
    clock: Clock
    polls: bool = False  # No webhooks reach it.
    creates_labels: bool = True
    indexes: "LRUCache[int, Any]" = field(default_factory=lambda: LRUCache(MAX_INDEXES))
    _identity: Identity | None = None

    def __post_init__(self) -> None:
        self.recall = Recent(self.clock).recall

    async def identity(self) -> Identity:
        self._identity = self._identity or await read_identity(self.github.client)
        return self._identity
