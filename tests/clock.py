import asyncio
from datetime import UTC, datetime, timedelta

from bot.clock import Clock


class ManualClock(Clock):
    """Stands still until a test moves it. A sleep takes no real time: the clock jumps."""

    def __init__(self, start=datetime(2030, 1, 7, 9, 0, tzinfo=UTC)):
        self.moment = start

    def now(self):
        return self.moment

    def advance(self, **delta):
        self.moment += timedelta(**delta)

    async def sleep_until(self, moment):
        self.moment = max(self.moment, moment)
        await asyncio.sleep(0)
