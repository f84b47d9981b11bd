from bot.github.pacing import SPACING


class Notebook:
    """A pacer's ledger, in memory."""

    def __init__(self):
        self.moments = []

    async def read(self):
        return self.moments

    async def add(self, now):
        if free := not self.moments or self.moments[-1] <= now - SPACING:
            self.moments.append(now)
        return free
