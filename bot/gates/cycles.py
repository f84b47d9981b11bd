"""Finding a gate that would wait for what it blocks."""

from collections import defaultdict
from collections.abc import Collection

from bot.change import Change
from bot.gates import store
from bot.gates.model import Aim, Condition
from bot.refusal import Refused
from bot.store.database import Queries
from bot.threads import store as thread_store


async def objection(change: Change, aim: Aim, blocked: Collection[str]) -> Refused | None:
    shut = aim.reading.state != "open"
    if shut and await waits_for(change.db, aim.condition, change.repository, blocked):
        return Refused(
            "That gate could never open: it would be waiting for itself.",
            "`/dibs gate list` shows what waits for what.",
        )
    return None


async def waits_for(
    db: Queries, condition: Condition, repository: int, blocked: Collection[str]
) -> bool:
    """Whether a gate on these tasks would hold up the condition, through any repositories."""
    seen: set[Condition] = set()
    frontier = {condition} if condition.is_thread else set()
    while frontier:
        seen |= frontier
        numbers = defaultdict(set)
        for awaited in frontier:
            numbers[awaited.source].add(awaited.key)
        further: set[Condition] = set()
        for source, threads in numbers.items():
            held = await _held_up_by(db, source, threads)
            if source == repository and not held.isdisjoint(blocked):
                return True
            further.update(gate.condition for gate in await store.blocking(db, source, held))
        frontier = {awaited for awaited in further - seen if awaited.is_thread}
    return False


async def _held_up_by(db: Queries, repository: int, numbers: set[str]) -> set[str]:
    """The tasks whose gates hold up these threads, or the pull requests that would close them."""
    threads = (await thread_store.many(db, repository, map(int, numbers))).values()
    pulls = {str(thread.number) for thread in threads if thread.pull}
    closers = await thread_store.open_pulls_for(db, repository, numbers - pulls)
    trusted = [closer for closer in closers if closer.pull and not closer.pull.stranger]
    return numbers.union(*(thread.tasks for thread in (*threads, *trusted)))
