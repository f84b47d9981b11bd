"""Telling each feature what has changed about a thread."""

from datetime import timedelta

from bot import tasks
from bot.backlog import threads as backlog
from bot.briefing import capture, rules
from bot.change import Change
from bot.claims import merges
from bot.claims import threads as claims
from bot.config import proposals
from bot.conflicts import forecast as conflicts
from bot.gates import threads as gates
from bot.overlaps import threads as overlaps
from bot.publish import displays
from bot.queue import hints
from bot.repo import Repo
from bot.threads import store
from bot.threads.model import Pull, Sighting, Thread

CLOSING_TAKES = timedelta(seconds=10)  # At most.


async def follow(repo: Repo, change: Change, before: Thread | None, seen: Sighting) -> None:
    thread, since = seen.thread, repo.record.since
    adopted = seen.predates(since, before)
    merged_unseen = thread.state == "merged" and (before is None or before.state == "closed")
    if merged_unseen and seen.closed_at and seen.closed_at >= since:
        await merges.follow(change, thread, repo, seen.closed_at)
    if thread.pull and thread.is_open:
        await store.save_files(change.db, repo.id, thread.number, seen.files + seen.former_names)
    await follow_state(repo, change, before, thread, adopted=adopted)
    await gates.follow(repo, change, before, seen)
    await backlog.follow(change, seen)
    if seen.updated_at >= since:
        proposals.follow(change, before, seen)
    if thread.pull:
        await overlaps.follow(repo, change, before, seen, thread.pull)
    if _has_merged(before, thread):
        await capture.overhear(
            change, thread.number, f"pull {thread.number}", thread.author, seen.body
        )
    if adopted:
        change.hush()  # It was here before Dibs: adopt it without a word.


async def follow_state(
    repo: Repo, change: Change, before: Thread | None, after: Thread, *, adopted: bool = False
) -> None:
    """The part that needs no look at the thread's text, and so serves a merge's webhook too."""
    if after.pull and (before is None or _has_merged(before, after)):
        await rules.record_governing(change, after)
    if before.essence != after.essence if before else after.pull:
        change.show([after.number])
    await claims.follow(change, before, after, repo, adopted=adopted)
    if not after.pull:
        if before and before.is_open and not after.is_open:
            await displays.release(change.db, repo.id, after.number)
        return
    if _has_merged(before, after):
        await _await_closing(repo, change, after.pull)
    if not after.is_open:
        await store.save_files(change.db, repo.id, after.number, ())
    await conflicts.follow(repo, change, before, after)
    if before is None or (before.state, before.pull) != (after.state, after.pull):
        await hints.pull_changed(change, after.number)


async def _await_closing(repo: Repo, change: Change, merged: Pull) -> None:
    """Its issues lose their claims now, and close in a moment. One edit can say both."""
    if merged.base == repo.record.default_branch and repo.config.claims.close_tasks:
        issues = await store.many(change.db, repo.id, filter(None, map(tasks.number, merged.tasks)))
        for issue in (each for each in issues.values() if each.is_open and not each.pull):
            await displays.hold(change.db, repo.id, issue.number, change.now + CLOSING_TAKES)


def _has_merged(before: Thread | None, after: Thread) -> bool:
    return after.state == "merged" and before is not None and before.is_open
