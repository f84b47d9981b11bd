"""Taking in a thread as it is now. The same code serves a webhook and a reconcile."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.change import Change
from bot.claims import threads as claims
from bot.gates import threads as gates
from bot.github.comments import Comment
from bot.overlaps import review as overlaps
from bot.overlaps import store as overlap_store
from bot.queue import hints
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import sighting, store
from bot.threads.model import Sighting, Thread

# Acts are counted once, so reading a stretch of the timeline again costs nothing.
REREAD = timedelta(hours=1)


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
    if seen is None and known:
        return Sighting(replace(known, state="closed", labels=(), seen_at=repo.now), repo.now)
    return seen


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
    await store.mark_seen(repo.db, repo.id, same, started)
    return [thread.number for thread in known if thread.number not in same]


def _acts_since(repo: Repo, known: Thread) -> datetime:
    return max(repo.record.since, known.seen_at - REREAD)


def _essence(thread: Thread) -> object:
    pull = thread.pull and replace(thread.pull, stranger=False)
    return thread.state, thread.title, thread.edited_at, set(thread.labels), pull


async def observe(repo: Repo, seen: Sighting) -> None:
    thread = seen.thread
    if thread.pull and thread.is_open and not await repo.may_claim_by_pull(thread.author):
        thread = replace(thread, pull=replace(thread.pull, stranger=True))
    is_candidate = thread.author == (await repo.app.identity()).login
    async with repo.change() as change:
        before = await store.get(change.db, repo.id, thread.number)
        if before and before.state == "merged":  # Its webhook may have overtaken this look.
            thread = replace(thread, state="merged")
        await store.save(change.db, repo.id, thread)
        if is_candidate:
            return
        await store.record_acts(change.db, repo.id, seen.acts)
        change.show([thread.number])
        await claims.follow(change, before, thread, repo)
        await gates.follow(repo, change, before, replace(seen, thread=thread))
        if thread.pull:
            await store.save_files(
                change.db, repo.id, thread.number, seen.files if thread.is_open else ()
            )
            if repo.config.overlaps.enabled:
                await overlaps.follow(change, replace(seen, thread=thread), thread.pull)
            if _standing(before) != _standing(thread):
                await hints.pull_changed(change, thread.number)
            if before is None and seen.updated_at < repo.record.since:
                change.hush()  # It was here before Dibs: adopt it without a word.


async def observe_merge(repo: Repo, change: Change, number: int) -> bool:
    """A merge cannot be undone, so a webhook's word for it will do. False if a look is needed."""
    await gates.follow_merge(repo, change, number)
    before = await store.get(change.db, change.repository, number)
    if before and before.is_open:
        after = replace(before, state="merged")
        await store.save(change.db, change.repository, after)
        await store.save_files(change.db, change.repository, number, ())
        await claims.follow(change, before, after, repo)
        await overlap_store.mark_merged(change, number)
        await hints.pull_changed(change, number)
        change.show([number])
    return before is not None


def _standing(thread: Thread | None) -> object:
    return thread and (thread.state, thread.pull)
