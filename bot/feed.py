"""Waiting for a repository's event log to grow, whichever process writes to it."""

import asyncio
from collections.abc import Callable

import asyncpg

from bot import events
from bot.change import EVENTS_CHANNEL
from bot.commands.results import Event
from bot.store.database import Database


class Feed:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._listener: asyncpg.Connection[asyncpg.Record] | None = None
        self._connecting = asyncio.Lock()
        self._grown: dict[int, asyncio.Event] = {}
        self._closed = False
        self.followers = 0  # How many callers are waiting.

    async def until(self, repository: int, cursor: int, fits: Callable[[Event], bool]) -> bool:
        """Returns once an event after the cursor fits, or False once the server is stopping."""
        while not self._closed:
            await self._listen()
            grown = self._grown.setdefault(repository, asyncio.Event())
            fresh = await events.after(self._db, repository, cursor)
            if any(map(fits, fresh)):
                return True
            if fresh:
                cursor = fresh[-1].id
            elif not self._closed:
                await self._follow(grown)
        return False

    async def close(self) -> None:
        async with self._connecting:
            self._closed = True
            self._wake_all()
            if self._listener:
                self._listener.terminate()

    async def _follow(self, grown: asyncio.Event) -> None:
        self.followers += 1
        try:
            await grown.wait()
        finally:
            self.followers -= 1

    async def _listen(self) -> None:
        async with self._connecting:
            if not self._closed and (self._listener is None or self._listener.is_closed()):
                listener = await asyncpg.connect(self._db.url, timeout=5)
                listener.add_termination_listener(self._wake_all)
                await listener.add_listener(EVENTS_CHANNEL, self._wake)
                self._listener = listener

    def _wake(self, connection: object, pid: int, channel: str, repository: object) -> None:
        if grown := self._grown.pop(int(str(repository)), None):
            grown.set()

    def _wake_all(self, *_: object) -> None:
        while self._grown:
            self._grown.popitem()[1].set()
