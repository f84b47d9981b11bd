"""Finding what lost deliveries would have pointed at. The looking itself is the usual jobs'."""

from datetime import datetime

from bot import cadence
from bot.backlog import adoption
from bot.backlog.recent import SLACK
from bot.briefing import capture
from bot.change import Change
from bot.config.refresh import refresh
from bot.gates import threads as gates
from bot.github import comments, threads
from bot.queue import hints
from bot.repo import Repo
from bot.store import jobs
from bot.store.jobs import Job, Kind
from bot.strangers.sifting import sift
from bot.threads import store as thread_store
from bot.threads.observe import look_at_many, observe_many, record_comment, with_news

PAGES_PER_RUN = 5  # Each may take GitHub's full 10 seconds, and a job has two minutes.
CLEARED_AT_ONCE = 100  # After a mass edit, a run that times out keeps what it has done.


async def reconcile(repo: Repo) -> datetime:
    repo = await refresh(repo)
    alike = await repo.db.value(
        """SELECT count(*) FROM repositories
           WHERE installation_id = $1 AND active = $2 AND reachable""",
        repo.record.installation_id,
        repo.record.active,
    )
    if repo.app.polls:
        first_poll = cadence.QUIET_POLL.turn(repo.id, alike, repo.now)
        await jobs.schedule(repo.db, {Job(repo.id, Kind.POLL): first_poll})
    if not repo.record.active:
        await listen_for_a_first_command(repo)
        return repo.now + cadence.DORMANT_RECONCILE.among(alike)
    if not repo.record.adopted:
        await _adopt_pulls(repo)
    for _ in range(PAGES_PER_RUN):
        if await adoption.advance(repo):
            await catch_up(repo)
            await capture.recheck(repo)
            return repo.now + cadence.RECONCILE.among(alike)
    return repo.now


async def _adopt_pulls(repo: Repo) -> None:
    own_login = (await repo.app.identity()).login
    listed = [p.number for p in await threads.open_pulls(repo.github) if not p.is_by(own_login)]
    if repo.config.overlaps.enabled:
        await observe_many(
            repo, await look_at_many(repo, await threads.recently_merged(repo.github))
        )
    async with repo.change() as change:
        for number in listed + await _open_when_last_seen(change):
            change.request(Kind.THREAD, number)
        if repo.app.creates_labels:
            change.request(Kind.LABELS)
        await change.db.run("UPDATE repositories SET adopted = true WHERE id = $1", repo.id)


async def catch_up(repo: Repo) -> None:
    cursor = repo.record.reconciled_to
    listed = await threads.updated_since(repo.github, cursor - SLACK)
    newest = max([cursor, *(thread.updated_at for thread in listed)])
    own_login = (await repo.app.identity()).login  # The queue's candidates change at every build.
    listed = [thread for thread in listed if not thread.is_by(own_login)]
    listed = await sift(repo, listed, cursor - SLACK)
    seen = await thread_store.many(repo.db, repo.id, [thread.number for thread in listed])
    doubted = [
        known
        for thread in listed
        if (known := seen.get(thread.number)) and known.seen_at <= thread.updated_at + SLACK
    ]
    unknown = [thread.number for thread in listed if thread.number not in seen]
    changed = []
    for start in range(0, len(doubted), CLEARED_AT_ONCE):
        changed += await with_news(repo, doubted[start : start + CLEARED_AT_ONCE])
    async with repo.change() as change:
        for number in unknown + changed:
            change.request(Kind.THREAD, number)
        await gates.deliveries_may_be_lost(change)
        await hints.deliveries_may_be_lost(change)
        change.request(Kind.PUBLISH)
        await _advance(change, newest)


async def _open_when_last_seen(change: Change) -> list[int]:
    """What an earlier installation knew of may have closed since."""
    return await change.db.column(
        int,
        "SELECT number FROM threads WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL",
        change.repository,
    )


async def listen_for_a_first_command(repo: Repo) -> None:
    cursor = repo.record.reconciled_to
    recent = await comments.since(repo.github, cursor - SLACK)
    async with repo.change() as change:
        for comment in recent:
            if comment.updated_at == comment.created_at:
                await record_comment(change, comment.thread, comment)
        await _advance(change, max([cursor, *(comment.updated_at for comment in recent)]))


async def _advance(change: Change, cursor: datetime) -> None:
    """While nothing changes, neither does the address that is read, and a 304 costs no quota."""
    await change.db.run(
        "UPDATE repositories SET reconciled_to = $2 WHERE id = $1", change.repository, cursor
    )
