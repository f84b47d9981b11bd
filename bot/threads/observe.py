"""Taking in a thread as it is now. The same code serves a webhook and a reconcile."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.backlog import threads as backlog
from bot.briefing import capture, rules
from bot.change import Change
from bot.claims import merges
from bot.claims import threads as claims
from bot.config import proposals
from bot.conflicts import forecast as conflicts
from bot.gates import threads as gates
from bot.github.comments import Comment
from bot.overlaps import threads as overlaps
from bot.queue import hints
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import sighting, store
from bot.threads.model import Sighting, Thread

# Acts are counted once, so reading a stretch of the timeline again costs nothing.
REREAD = timedelta(hours=1)
THREADS_PER_LOCK = 25  # Claims wait meanwhile.


async def record_comment(change: Change, number: int, comment: Comment) -> None:
    """Keep a new comment's commands, and have them answered."""
    login = comment.user.canonical if comment.user else "ghost"
    if acts := sighting.comment_acts(number, comment.id, login, comment.body, comment.created_at):
        await store.record_acts(change.db, change.repository, acts)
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
    same = [
        thread.number
        for thread in known
        if (now := seen.get(thread.number))
        and _essence(now.thread) == _essence(thread)
        and all(act.id in done for act in now.acts)
    ]
    await store.mark_seen(repo.db, repo.id, [n for n in same if seen[n].thread.pull], started)
    # An issue's assignees and blockers are no part of its essence, but the backlog wants them.
    await observe_many(repo, [seen[n] for n in same if not seen[n].thread.pull])
    return [thread.number for thread in known if thread.number not in same]


def _acts_since(repo: Repo, known: Thread) -> datetime:
    return max(repo.record.since, known.seen_at - REREAD)


def _essence(thread: Thread) -> object:
    pull = thread.pull and replace(thread.pull, stranger=False)
    return thread.state, thread.title, thread.edited_at, set(thread.labels), pull


async def observe(repo: Repo, seen: Sighting) -> None:
    seen, own_login = await _vetted(repo, seen), (await repo.app.identity()).login
    async with repo.change() as change:
        change.show([seen.thread.number] if seen.thread.author != own_login else [])
        await _take_in(repo, change, seen, own_login)


async def observe_many(repo: Repo, sightings: Sequence[Sighting]) -> None:
    """For threads that nobody pointed at. What was asked on them is left to their own jobs."""
    own_login = (await repo.app.identity()).login
    for start in range(0, len(sightings), THREADS_PER_LOCK):
        batch = [await _vetted(repo, seen) for seen in sightings[start : start + THREADS_PER_LOCK]]
        async with repo.change() as whole:
            done = await store.known_acts(whole.db, repo.id, (a for s in batch for a in s.acts))
            for seen in batch:
                change = Change(whole.db, repo.id, whole.now)  # Its own, as it may be hushed.
                await _take_in(repo, change, seen, own_login)
                if any(act.id not in done for act in seen.acts):
                    change.request(Kind.THREAD, seen.thread.number)
                await change.flush()


async def _vetted(repo: Repo, seen: Sighting) -> Sighting:
    thread = seen.thread
    if thread.pull and thread.is_open and not await repo.may_claim_by_pull(thread.author):
        return replace(seen, thread=replace(thread, pull=replace(thread.pull, stranger=True)))
    return seen


async def _take_in(repo: Repo, change: Change, seen: Sighting, own_login: str) -> None:
    thread = seen.thread
    before = await store.get(change.db, repo.id, thread.number)
    is_candidate = thread.author == own_login
    await store.record_acts(
        change.db, repo.id, () if is_candidate else seen.acts, from_timeline=True
    )
    if before and thread.seen_at < before.seen_at <= change.now:  # A later look has overtaken it.
        return
    if before and before.state == "merged":  # So may its webhook.
        thread = replace(thread, state="merged")
        seen = replace(seen, thread=thread)
    await store.save(change.db, repo.id, thread)
    if is_candidate:
        return
    if before and _essence(before) != _essence(thread):
        change.show([thread.number])
    if _merged_unseen(before, seen) and seen.closed_at and seen.closed_at >= repo.record.since:
        await merges.follow(change, thread, repo, seen.closed_at)
    adopted = before is None and seen.updated_at < repo.record.since
    await claims.follow(change, before, thread, repo, adopted=adopted)
    await gates.follow(repo, change, before, seen)
    await backlog.follow(change, seen)
    if seen.updated_at >= repo.record.since:
        proposals.follow(change, before, seen)
    if thread.pull:
        await store.save_files(
            change.db, repo.id, thread.number, seen.files if thread.is_open else ()
        )
        # Even while it is switched off, nothing may be left behind that would be false later.
        if repo.config.overlaps.enabled:
            await overlaps.follow(repo, change, before, seen, thread.pull)
        elif not thread.is_open:
            await overlaps.forget(change, thread.number)
        await conflicts.follow(repo, change, before, thread)
        if _standing(before) != _standing(thread):
            await hints.pull_changed(change, thread.number)
        if before is None:
            change.show([thread.number])
        has_merged = thread.state == "merged" and before is not None and before.is_open
        if before is None or has_merged:
            await rules.record_governing(change, thread)
        if has_merged:
            source = f"pull {thread.number}"
            await capture.overhear(change, thread.number, source, thread.author, seen.body)
    if adopted:
        change.hush()  # It was here before Dibs: adopt it without a word.


def _merged_unseen(before: Thread | None, seen: Sighting) -> bool:
    return seen.thread.state == "merged" and (before is None or before.state == "closed")


async def observe_merge(repo: Repo, change: Change, number: int) -> bool:
    """A merge cannot be undone, so a webhook's word for it will do. False if a look is needed."""
    await gates.follow_merge(repo, change, number)
    before = await store.get(change.db, change.repository, number)
    if before and before.is_open:
        after = replace(before, state="merged")
        await rules.record_governing(change, after)
        await store.save(change.db, change.repository, after)
        await store.save_files(change.db, change.repository, number, ())
        await claims.follow(change, before, after, repo)
        await overlaps.merged(change, number)
        await conflicts.follow(repo, change, before, after)
        await hints.pull_changed(change, number)
        change.show([number])
    return before is not None


def _standing(thread: Thread | None) -> object:
    return thread and (thread.state, thread.pull)
