"""Deleting what nothing needs any more. The log, and all that people wrote, stays."""

import asyncio
import logging
from datetime import datetime, timedelta
from pathlib import Path

from bot import allowances
from bot.app import App
from bot.briefing import capture
from bot.claims import news
from bot.github import git_upkeep
from bot.overlaps import store as overlaps
from bot.store import deliveries, jobs
from bot.store.database import Queries

log = logging.getLogger(__name__)

EVERY = timedelta(hours=1)
KEPT_FOR = timedelta(days=30)
FIRST_SWEEP_AFTER = timedelta(minutes=1)  # A start is busy enough.

_LONG_CLOSED = "SELECT repository, number FROM threads WHERE state <> 'open' AND seen_at < $1"
_UNINSTALLED = "repository IN (SELECT id FROM repositories WHERE NOT reachable)"


async def prune(app: App) -> datetime:
    db, now = app.db, app.clock.now()
    await deliveries.prune(db, now)
    await overlaps.prune(db)
    await allowances.prune(db, now)
    await news.prune(db, now)
    await capture.prune(db, now)
    await _forget_finished_work(db, now - KEPT_FOR)
    await _forget_departed_readers(db, now - KEPT_FOR)
    await _forget_copies_of_the_uninstalled(db)
    await jobs.revive(db, now)
    return now + EVERY


async def keep_git_cache_small(db: Queries, root: Path) -> None:
    """For every process to run, since a job would reach only one machine's disk."""
    await asyncio.sleep(FIRST_SWEEP_AFTER.total_seconds())
    while True:
        try:
            installed = await db.column(int, "SELECT id FROM repositories WHERE reachable")
            await git_upkeep.sweep(root, set(installed))
        except Exception:
            log.exception("The git cache could not be swept")
        await asyncio.sleep(EVERY.total_seconds())


async def _forget_finished_work(db: Queries, before: datetime) -> None:
    """The ids stay: an act's keeps it from being obeyed again, and a comment's from a double."""
    for sql in (
        "UPDATE acts SET text = '' WHERE done AND text <> '' AND at < $1",
        f"""UPDATE displays SET comment = '' WHERE comment <> '' AND comment_id IS NOT NULL
            AND (repository, thread) IN ({_LONG_CLOSED})""",
        f"DELETE FROM notices WHERE (repository, thread) IN ({_LONG_CLOSED})",
        f"""DELETE FROM overlaps_found WHERE NOT current AND NOT dismissed
            AND (repository, later) IN ({_LONG_CLOSED})""",
    ):
        await db.run(sql, before)


async def _forget_departed_readers(db: Queries, before: datetime) -> None:
    """Names are made up by the thousand. One that comes back is a newcomer, and is briefed anew."""
    of_a_closed_pull = f"""agent ->> 'name' = ''
        AND (repository, (agent ->> 'pull')::integer) IN ({_LONG_CLOSED})"""
    of_an_unused_name = """(repository, agent ->> 'login', agent ->> 'name') IN (
        SELECT repository, agent ->> 'login', agent ->> 'name' FROM readers
            WHERE agent ->> 'name' <> ''
        EXCEPT SELECT repository, login, name FROM agents
        EXCEPT SELECT repository, agent ->> 'login', coalesce(lent_by, agent ->> 'name') FROM claims
        EXCEPT SELECT repository, author, pull ->> 'agent_name' FROM threads
            WHERE state = 'open' OR seen_at >= $1)"""
    for departed in (of_a_closed_pull, of_an_unused_name):
        await db.run(
            f"""WITH gone AS (DELETE FROM readers WHERE {departed} RETURNING repository, agent)
                DELETE FROM given WHERE (repository, agent) IN (SELECT * FROM gone)""",
            before,
        )


async def _forget_copies_of_the_uninstalled(db: Queries) -> None:
    """If the app comes back, these are read from GitHub again."""
    for table in ("backlog", "changed_files"):
        await db.run(f"DELETE FROM {table} WHERE {_UNINSTALLED}")
