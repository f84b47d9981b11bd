"""Keeps one installation's writes within GitHub's limits on content creation."""

import asyncio
from datetime import datetime, timedelta
from enum import IntEnum
from itertools import count
from typing import Protocol

from bot.clock import Clock
from bot.github.errors import RateLimited


class Urgency(IntEnum):
    """Most urgent first."""

    LANDING = 0
    NOTICE = 1
    DISPLAY = 2


SPACING = timedelta(seconds=1)  # This alone keeps writes under the limit of 80 a minute.
PATIENCE = timedelta(seconds=5)
HOUR = timedelta(hours=1)
# A write is shed once the last hour holds this many writes, of any urgency.
CEILINGS = {Urgency.LANDING: 500, Urgency.NOTICE: 400, Urgency.DISPLAY: 300}


class Ledger(Protocol):
    """When an installation's latest writes were made, by any process."""

    async def read(self) -> list[datetime]:
        """The oldest first."""

    async def add(self, now: datetime) -> bool:
        """False, and nothing is added, if another write came less than `SPACING` before."""


class Pacer:
    """Writes stand in line by urgency within a process. Processes take turns as they come."""

    def __init__(self, clock: Clock, ledger: Ledger) -> None:
        self._clock = clock
        self._ledger = ledger
        self._arrivals = count()
        self._line: set[tuple[Urgency, int]] = set()
        self._line_moved = asyncio.Event()

    async def check_budget(self, writes: int, urgency: Urgency) -> None:
        """Raise RateLimited unless this many more writes fit in the hour."""
        self._require_room(await self._ledger.read(), writes, urgency)

    def _require_room(self, written: list[datetime], writes: int, urgency: Urgency) -> None:
        ceiling = CEILINGS[urgency]
        if writes > ceiling:
            raise ValueError(f"{writes} writes can never fit an hour's budget of {ceiling}")
        # Counting back from the newest, this write must be an hour old to make room.
        in_the_way = ceiling - writes + 1
        if in_the_way <= len(written):
            room_at = written[-in_the_way] + HOUR
            if room_at > self._clock.now():
                raise RateLimited(room_at)

    async def take_turn(self, urgency: Urgency) -> None:
        """Wait until one write may go, and count it. A long wait raises RateLimited instead."""
        deadline = self._clock.now() + PATIENCE
        ticket = (urgency, next(self._arrivals))
        self._line.add(ticket)
        try:
            while True:
                written = await self._ledger.read()
                self._require_room(written, 1, urgency)
                now = self._clock.now()
                ahead = sum(other < ticket for other in self._line)
                opening = max(now, written[-1] + SPACING) if written else now
                due = opening + ahead * SPACING
                if due == now and await self._ledger.add(now):
                    return
                if due > deadline:
                    raise RateLimited(due)
                await (self._line_moved.wait() if ahead else self._clock.sleep_until(due))
        finally:
            self._line.remove(ticket)
            self._line_moved.set()
            self._line_moved.clear()
