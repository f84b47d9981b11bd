"""Answers that are worth keeping for a while."""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from cachetools import TLRUCache

from bot.clock import Clock

T = TypeVar("T")

MAX_KEPT = 10_000


class Recent:
    def __init__(self, clock: Clock) -> None:
        self._kept: TLRUCache[object, tuple[asyncio.Task[Any], timedelta], datetime] = TLRUCache(
            MAX_KEPT, lambda _, kept, now: now + kept[1], clock.now
        )

    async def recall(
        self,
        key: object,
        ask: Callable[[], Coroutine[None, None, T]],
        kept_for: timedelta,
        *,
        fresh: bool = False,
    ) -> T:
        """A recent answer, or a new one that all who ask at once share. No failure is kept."""
        kept = None if fresh else self._kept.get(key)
        if not kept:
            kept = self._kept[key] = asyncio.create_task(ask()), kept_for
            kept[0].add_done_callback(partial(self._forget_failure, key))
        answer: T = await asyncio.shield(kept[0])
        return answer

    def _forget_failure(self, key: object, task: asyncio.Task[Any]) -> None:
        """At once, since its traceback holds whatever was asked with, such as a token."""
        if (task.cancelled() or task.exception()) and task in self._kept.get(key, ()):
            self._kept.pop(key, None)
