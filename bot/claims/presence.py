"""Signs of life. Each renews an agent's leases, and restores those that have lapsed."""

from datetime import datetime

from msgspec.structs import replace

from bot.change import Change
from bot.claims import ledger, news, store, wording
from bot.claims.model import Claim
from bot.commands.results import Presence
from bot.people import Agent
from bot.repo import Repo
from bot.store.database import Queries


async def check_in(repo: Repo, agent: Agent) -> list[str]:
    """Returns the agent's news. It commits by itself, since even a refused call shows life."""
    has_news = await repo.db.value(
        """WITH seen AS (
               INSERT INTO agents SELECT $1, $2, $3, $4 WHERE $3 <> ''
               ON CONFLICT (repository, login, name) DO UPDATE SET seen_at = $4),
           renewed AS (
               UPDATE claims SET expires_at = $4::timestamptz + ttl WHERE id IN (
                   SELECT id FROM claims
                   WHERE repository = $1 AND agent ->> 'login' = $2 AND held AND NOT uncollected
                   AND coalesce(lent_by, agent ->> 'name') = $3 AND ($3 <> '' OR agent = $5)
                   FOR UPDATE SKIP LOCKED))
           SELECT EXISTS (SELECT FROM news WHERE repository = $1 AND agent = $5),
                  -- A crash that loses this renewal is downtime, which extends the lease anyway.
                  set_config('synchronous_commit', 'off', true)""",
        repo.id,
        agent.login,
        agent.name,
        repo.now,
        news.addressee(agent),
    )
    if not has_news:
        return []
    async with repo.change() as change:
        return [
            await _restore(change, item.lapsed) if item.lapsed else item.text
            for item in await news.collect(change, agent)
        ]


async def pushed(change: Change, branch: str | None = None, pull: int | None = None) -> None:
    for claim in await store.on_branch(change.db, change.repository, branch) if branch else ():
        if claim.held and not claim.uncollected:
            await store.update(change, claim.renewed(change.now))
    if pull:
        await store.renew_work(change, [pull])
    for lapsed in await news.collect_lapsed(change, branch, pull):
        await news.leave(change, lapsed, await _restore(change, lapsed))


async def _restore(change: Change, lapsed: Claim) -> str:
    db, repository = change.db, change.repository
    if holders := await store.on(db, repository, [lapsed.resource]):
        if holders[0].belongs_to(lapsed.agent):
            return wording.restored(lapsed)
        await ledger.contest(change, holders[0], lapsed.agent)
        return wording.lost(lapsed, holders[0])
    if lapsed.branch and await store.on_branch(db, repository, lapsed.branch):
        lapsed = replace(lapsed, branch=None)
    ledger.record(change, "claim.restored", await store.add(change, lapsed.renewed(change.now)))
    return wording.restored(lapsed)


async def agents(db: Queries, repository: int, since: datetime) -> list[Presence]:
    """Those that have called since then, the latest first."""
    return await db.all(
        Presence,
        """SELECT jsonb_build_object('login', login, 'name', name) AS agent, seen_at, ARRAY(
               SELECT number FROM threads
               WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL
               AND author = login AND pull ->> 'agent_name' = name ORDER BY number) AS pulls
           FROM agents WHERE repository = $1 AND seen_at >= $2 ORDER BY seen_at DESC, name""",
        repository,
        since,
    )
