"""The outside world, as one process of Dibs holds it."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeVar

from cachetools import LRUCache, TLRUCache

from bot.clock import Clock
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.github.installations import Identity, read_identity
from bot.store.database import Database

T = TypeVar("T")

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
    _recent: "TLRUCache[object, tuple[asyncio.Task[Any], timedelta], datetime]" = field(init=False)
    _identity: Identity | None = None

    def __post_init__(self) -> None:
        self._recent = TLRUCache(10_000, lambda _, kept, now: now + kept[1], self.clock.now)

    async def recall(
        self,
        key: object,
        ask: Callable[[], Coroutine[None, None, T]],
        kept_for: timedelta,
        *,
        fresh: bool = False,
    ) -> T:
        """A recent answer, or a new one that all who ask at once share. No failure is kept."""
        kept = self._recent.get(key)
        if fresh or not kept or (kept[0].done() and (kept[0].cancelled() or kept[0].exception())):
            kept = self._recent[key] = asyncio.create_task(ask()), kept_for
        answer: T = await asyncio.shield(kept[0])
        return answer

    async def identity(self) -> Identity:
        self._identity = self._identity or await read_identity(self.github.client)
        return self._identity
