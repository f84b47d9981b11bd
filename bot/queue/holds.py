"""What keeps the queue, or an entry in it, from being built."""

from dataclasses import dataclass

from bot.queue import eligibility, store, wording
from bot.queue.model import Entry
from bot.queue.working import Queue


@dataclass(frozen=True)
class Holds:
    halted: str | None
    gates: dict[int, str]

    def allow(self, entry: Entry) -> bool:
        progress = entry.progress
        held = self.halted or entry.id in self.gates or progress.rest
        return not held and (progress.checks_running or not progress.waiting_for)


async def read(queue: Queue) -> Holds:
    for entry in queue.entries.values():
        if entry.progress.rest and entry.progress.rest.until <= queue.now:
            entry.progress.rest = None
    return Holds(await _halted(queue), await eligibility.gated(queue))


async def _halted(queue: Queue) -> str | None:
    if queue.repo.config_unusable:
        return "The config has an error."
    if not queue.policy.config.enabled:
        return "The queue is switched off in the config."
    paused = await store.pause_reason(queue.repo.db, queue.repo.id, queue.branch)
    return wording.paused(paused) if paused else queue.policy.obstacle
