"""Doing without webhooks: asking GitHub often for what they would have told."""

from datetime import datetime, timedelta
from functools import partial

from msgspec import Struct

from bot import cadence, reconcile
from bot.briefing import library
from bot.change import Change
from bot.claims import presence
from bot.config import refresh as config
from bot.gates import store as gate_store
from bot.github import news
from bot.github.files import SHARED_REPOSITORY
from bot.queue import candidates, hints
from bot.repo import Repo

BUSY_FOR = timedelta(minutes=5)
QUOTAS_KEPT_FOR = timedelta(minutes=1)
RESERVED_SHARE = 0.4  # Of each quota, for commands, landings and the usual reconcile.


class _LastPoll(Struct, frozen=True):
    tips: dict[str, str]
    busy_until: datetime | None


async def poll(repo: Repo) -> datetime | None:
    if not repo.app.polls:
        return None
    if renewed_at := await _short_of_quota_until(repo):
        return renewed_at
    last = await repo.db.first(_LastPoll, "SELECT * FROM polls WHERE repository = $1", repo.id)
    tips = await _read_tips(repo)
    if not repo.record.active:
        await reconcile.listen_for_a_first_command(repo)
    elif repo.record.adopted:
        await reconcile.catch_up(repo)

    busy_until = last.busy_until if last else None
    if (last and last.tips != tips) or await _has_more_news_coming(repo):
        busy_until = repo.now + BUSY_FOR
    elif busy_until and busy_until <= repo.now:
        busy_until = None
    if _LastPoll(tips, busy_until) != last:
        async with repo.change() as change:
            await _follow_pushes(repo, change, last.tips if last else None, tips)
            await change.db.run(
                """INSERT INTO polls VALUES ($1, $2, $3)
                   ON CONFLICT (repository) DO UPDATE SET (tips, busy_until) = ($2, $3)""",
                repo.id,
                tips,
                busy_until,
            )
    return await _next_turn(repo, busy=busy_until is not None)


async def _short_of_quota_until(repo: Repo) -> datetime | None:
    read = partial(news.quotas, repo.github.client)
    quotas = await repo.app.recall((repo.record.installation_id, "quotas"), read, QUOTAS_KEPT_FOR)
    renewals = [q.renewed_at for q in quotas if q.remaining < q.limit * RESERVED_SHARE]
    if not renewals:
        return None
    return await _next_turn(repo, busy=False, after=max(repo.now, *renewals))


async def _read_tips(repo: Repo) -> dict[str, str]:
    default = repo.record.default_branch
    tips = await news.tips(repo.github, "" if repo.record.active else default)
    return {branch: sha for branch, sha in tips.items() if not candidates.is_candidate(branch)}


async def _follow_pushes(
    repo: Repo, change: Change, before: dict[str, str] | None, after: dict[str, str]
) -> None:
    default = repo.record.default_branch
    for branch, sha in after.items():
        if before is not None and before.get(branch) != sha:
            await hints.base_moved(change, branch)
            await presence.pushed(change, branch)
    old, new = (before or {}).get(default, ""), after.get(default, "")
    if old != new:
        await config.request_refresh(repo, change)
        if repo.record.active or repo.github.name == SHARED_REPOSITORY:
            await library.pushed(change, old, new, None)


async def _has_more_news_coming(repo: Repo) -> bool:
    """Threads have just changed, or CI is awaited, which no free request would show."""
    return bool(
        (await repo.reload()).record.reconciled_to != repo.record.reconciled_to
        or await repo.db.value("SELECT true FROM entries WHERE repository = $1 LIMIT 1", repo.id)
        or await gate_store.listed(repo.db, repo.id)
    )


async def _next_turn(repo: Repo, *, busy: bool, after: datetime | None = None) -> datetime:
    alike = await repo.db.value(
        """SELECT count(*) FROM repositories LEFT JOIN polls ON repository = id
           WHERE installation_id = $1 AND reachable AND (NOT $2 OR busy_until IS NOT NULL)""",
        repo.record.installation_id,
        busy,
    )
    pace = cadence.BUSY_POLL if busy else cadence.QUIET_POLL
    return pace.turn(repo.id, alike, after or repo.now)
