"""What the soak and its processes share in memory. Each cell has one writer, and needs no lock."""

import asyncio
import multiprocessing
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from bot.clock import Clock

PROCESSES = 3
START = datetime(2030, 1, 7, 9, 0, tzinfo=UTC)

# A process is forked with the product imported already, or its starts would be most of the cost.
context = multiprocessing.get_context("forkserver")
context.set_forkserver_preload(["tests.soak.run"])


def cells(count=PROCESSES):
    return context.RawArray("d", count)


@dataclass
class SharedClock(Clock):
    """Stands still until the soak moves it. A sleep takes no real time: everyone's clock jumps."""

    seconds: object = field(default_factory=lambda: cells(PROCESSES + 1))
    own_cell: int = PROCESSES

    def now(self):
        return START + timedelta(seconds=max(self.seconds))

    def advance(self, span):
        self._jump_to(self.now() + span)

    async def sleep_until(self, moment):
        self._jump_to(moment)
        await asyncio.sleep(0)

    def _jump_to(self, moment):
        self.seconds[self.own_cell] = (max(moment, self.now()) - START).total_seconds()


class Duties:
    """When each process last began a job of a kind. It tells whose call the sandbox is seeing."""

    def __init__(self, *kinds):
        self._began = {kind: cells() for kind in kinds}

    def begin(self, kind, process):
        if kind in self._began:
            self._began[kind][process] = time.monotonic()

    def latest(self, kind):
        return max(range(PROCESSES), key=self._began[kind].__getitem__)
