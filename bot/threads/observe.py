"""Taking in a thread as it is now. The same code serves a webhook and a reconcile."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.change import Change
from bot.gates import threads as gates
from bot.github.comments import Comment
from bot.overlaps import threads as overlaps
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.strangers import knocks
from bot.threads import following, sighting, store
from bot.threads.model import Pull, Sighting, Thread

# Acts are counted once, so reading a stretch of the timeline again does no harm.
REREAD = timedelta(hours=1)
CLOCKS_DIFFER_BY = timedelta(minutes=1)  # At most: GitHub's and ours.
THREADS_PER_LOCK = 25  # Claims wait meanwhile.


async def record_comment(change: Change, number: int, comment: Comment) -> None:
    """Keep a new comment's commands, and have them answered."""
    login = comment.user.canonical if comment.user else "ghost"
    acts = sighting.comment_acts(number, comment.id, login, comment.body, comment.created_at)
    if await knocks.hear(change, acts):
        change.request(Kind.THREAD, number)


async def look(repo: Repo, number: int, *, with_standing: bool) -> Sighting | None:
    """Read the thread with the acts since the last look. One that is gone reads as closed."""
    known = await store.get(repo.db, repo.id, number)
    since = _acts_since(repo, known) if known else repo.record.since
    seen = await sighting.read(repo, number, since, with_standing=with_standing)
    return seen or (_gone(repo, known) if known else None)


async def look_at_many(repo: Repo, numbers: list[int]) -> list[Sighting]:
    known = await store.many(repo.db, repo.id, numbers)
    starts = (_acts_since(repo, known[n]) if n in known else repo.record.since for n in numbers)
    seen = await sighting.read_many(repo, numbers, min(starts, default=repo.now))
    return [*seen.values(), *(_gone(repo, known[n]) for n in known if n not in seen)]


def _gone(repo: Repo, known: Thread) -> Sighting:
    return Sighting(replace(known, state="closed", labels=(), seen_at=repo.now), repo.now)


async def with_news(repo: Repo, known: list[Thread]) -> list[int]:
    """Those that need a look. Most have been updated only by Dibs, and one query clears many."""
    if not known:
        return []
    started, since = repo.now, min(_acts_since(repo, thread) for thread in known)
    seen = await sighting.read_many(repo, [thread.number for thread in known], since)
    done = await store.known_acts(repo.db, repo.id, (a for s in seen.values() for a in s.acts))
    same = {
        thread.number: now
        for thread in known
        if (now := seen.get(thread.number)) and now.thread.essence == thread.essence
    }
    # An issue's assignees and blockers are no part of its essence, but the backlog wants them.
    idle = [
        number
        for number, now in same.items()
        if now.thread.pull and not now.read_to and all(act.id in done for act in now.acts)
    ]
    await store.mark_seen(repo.db, repo.id, idle, started)
    await observe_many(repo, [now for number, now in same.items() if number not in idle])
    return [thread.number for thread in known if thread.number not in same]


def _acts_since(repo: Repo, known: Thread) -> datetime:
    return max(repo.record.since, known.seen_at - REREAD)


async def observe(repo: Repo, seen: Sighting, *, answering: bool = False) -> None:
    """Unless the caller is `answering` what was asked on the thread, its own job will."""
    seen, own_login = await _vetted(repo, seen), (await repo.app.identity()).login
    async with repo.change() as change:
        change.show([seen.thread.number] if seen.thread.author != own_login else [])
        await _take_in(repo, change, seen, own_login, answering=answering)


async def observe_many(repo: Repo, sightings: Sequence[Sighting]) -> None:
    """For threads that nobody pointed at."""
    own_login = (await repo.app.identity()).login
    for start in range(0, len(sightings), THREADS_PER_LOCK):
        batch = [await _vetted(repo, seen) for seen in sightings[start : start + THREADS_PER_LOCK]]
        async with repo.change() as whole:
            for seen in batch:
                change = Change(whole.db, repo.id, whole.now)  # Its own, as it may be hushed.
                await _take_in(repo, change, seen, own_login)
                await change.flush()


async def _vetted(repo: Repo, seen: Sighting) -> Sighting:
    thread, pull = seen.thread, seen.thread.pull
    if not (pull and thread.is_open) or await _asks_nothing_new(repo, thread, pull):
        return seen
    stranger = not await repo.may_claim_by_pull(thread.author)
    return replace(seen, thread=replace(thread, pull=replace(pull, stranger=stranger)))


async def _asks_nothing_new(repo: Repo, thread: Thread, pull: Pull) -> bool:
    """Then its author's role need not be read again. Only a writer can push to such a branch."""
    before = None if pull.fork else await store.get(repo.db, repo.id, thread.number)
    return bool(
        before
        and before.is_open
        and (before.title, before.edited_at) == (thread.title, thread.edited_at)
        and before.pull
        and replace(before.pull, head=pull.head, draft=pull.draft) == pull
    )


async def _take_in(
    repo: Repo, change: Change, seen: Sighting, own_login: str, *, answering: bool = False
) -> None:
    thread = seen.thread
    before = await store.get(change.db, repo.id, thread.number)
    is_candidate = thread.author == own_login
    acts = () if is_candidate else seen.acts
    if await knocks.hear(change, acts, from_timeline=True) and not answering:
        change.request(Kind.THREAD, thread.number)
    if before and thread.seen_at < before.seen_at <= change.now:  # A later look has overtaken it.
        return
    if before and before.state == "merged":  # So may its webhook.
        seen = replace(seen, thread=replace(thread, state="merged"))
    await store.save(change.db, repo.id, seen.thread)
    if seen.read_to:
        await store.mark_read(change.db, repo.id, thread.number, seen.read_to)
    if not is_candidate:
        await following.follow(repo, change, before, seen)


async def observe_merge(repo: Repo, change: Change, number: int) -> bool:
    """A merge cannot be undone, so a webhook's word for it will do. False if a look is needed."""
    await gates.follow_merge(repo, change, number)
    before = await store.get(change.db, change.repository, number)
    if before and before.is_open:
        after = replace(before, state="merged")
        await store.save(change.db, change.repository, after)
        await overlaps.merged(change, number)
        await following.follow_state(repo, change, before, after)
    return before is not None


async def observe_closing(repo: Repo, change: Change, number: int, at: datetime) -> bool:
    """For an issue that Dibs's own merge has closed. False if a look is needed.

    If it has been reopened, the look for that either came after `at`, or is still to come.
    """
    before = await store.get(change.db, change.repository, number)
    if not (before and before.is_open and before.seen_at + CLOCKS_DIFFER_BY < at):
        return False
    seen = Sighting(replace(before, state="closed"), at, closed_at=at)
    await store.save(change.db, change.repository, seen.thread)
    await following.follow(repo, change, before, seen)
    return True
