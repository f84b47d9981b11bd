"""A token that renews itself."""

import asyncio
from collections.abc import Callable, Coroutine
from contextvars import Context
from dataclasses import dataclass, field
from datetime import datetime

from bot.clock import Clock


@dataclass(frozen=True)
class Grant:
    token: str = field(repr=False)
    renew_at: datetime


class Credential:
    def __init__(self, clock: Clock, issue: Callable[[], Coroutine[None, None, Grant]]) -> None:
        self._clock = clock
        self._issue = issue
        self._grant: Grant | None = None
        self._renewal: asyncio.Task[Grant] | None = None

    async def token(self) -> str:
        if self._grant and self._clock.now() < self._grant.renew_at:
            return self._grant.token
        # Callers share one renewal and its outcome, and none can cancel it or give it a deadline.
        if self._renewal is None or self._renewal.done():
            self._renewal = asyncio.create_task(self._renew(), context=Context())
        return (await asyncio.shield(self._renewal)).token

    def discard(self, token: str) -> None:
        """Forget a token that GitHub refused, unless it has been replaced already."""
        if self._grant and self._grant.token == token:
            self._grant = None

    async def _renew(self) -> Grant:
        self._grant = await self._issue()
        return self._grant
