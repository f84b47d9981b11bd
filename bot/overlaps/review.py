"""Comparing a pull request with the others whenever its text or files change."""

from collections import defaultdict
from datetime import datetime

from msgspec.structs import replace

from bot.change import Change
from bot.overlaps import store, wording
from bot.overlaps.catalogue import RECENTLY_MERGED
from bot.overlaps.index import Index, Match
from bot.overlaps.store import Pair
from bot.overlaps.work import Work, describe
from bot.threads import store as thread_store
from bot.threads.model import Pull, Sighting, Thread

MAX_MATCHES = 3


async def follow(change: Change, seen: Sighting, pull: Pull) -> None:
    thread = seen.thread
    if thread.state == "closed":
        await store.drop_work(change, thread.number)
        await _settle(change, thread.number, [])
        return
    stored = await store.stored_work(change, thread.number)
    work = _work(seen, pull, stored.opened_at if stored else change.now)
    await store.save_work(change, thread.number, work, None if thread.is_open else seen.closed_at)
    if work != stored and thread.is_open:
        others = await store.other_works(change, thread.number, change.now - RECENTLY_MERGED)
        findings = Index(others).search(work, change.now)
        await _settle(change, thread.number, findings.flagged[:MAX_MATCHES])


def _work(seen: Sighting, pull: Pull, opened_at: datetime) -> Work:
    thread = seen.thread
    return describe(
        str(thread.number),
        opened_at=opened_at,
        agent=f"{thread.author} {pull.agent_name or f'#{thread.number}'}",
        base=pull.base,
        title=thread.title,
        body=seen.body,
        files=seen.files,
        tasks=pull.tasks,
    )


async def _settle(change: Change, number: int, matches: list[Match]) -> None:
    """Make these the pull request's overlaps. Each pair is announced once, on its later half."""
    threads = await thread_store.many(
        change.db, change.repository, [number, *(int(match.key) for match in matches)]
    )
    known = await store.pairs_with(change.db, change.repository, number)
    found = {_pair(threads[number], threads[int(match.key)]): match for match in matches}
    for pair in known:
        # Only the best few matches are known, and many may repeat one piece of work.
        crowded_out = pair.earlier == number and len(matches) == MAX_MATCHES
        if pair.current and pair not in found and not crowded_out:
            await _record(change, "overlap.cleared", replace(pair, current=False))
    news = defaultdict(list)
    for pair, match in found.items():
        if pair not in known:
            await _record(change, "overlap.found", pair)
            if replace(pair, current=False) not in known:
                news[pair.later].append((threads[pair.earlier], match))
    for later, earlier in news.items():
        change.say(later, wording.duplicates(earlier))


def _pair(one: Thread, other: Thread) -> Pair:
    """Work that has merged came first, whatever its number."""
    earlier, later = sorted((one, other), key=lambda thread: (thread.is_open, thread.number))
    return Pair(earlier.number, later.number, current=True)


async def _record(change: Change, kind: str, pair: Pair) -> None:
    await store.save_pair(change, pair)
    change.log(kind, earlier=pair.earlier, later=pair.later)
    change.show([pair.earlier, pair.later])
