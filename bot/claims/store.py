from collections.abc import Collection, Iterable
from datetime import datetime

from msgspec.structs import astuple, replace

from bot.change import Change
from bot.claims.model import Claim, Resource
from bot.people import Agent
from bot.store.database import Queries
from bot.store.jobs import Kind

_IN_LINE = "NOT held, priority DESC, id"
_FIELDS = ", ".join(Claim.__struct_fields__[1:])
_VALUES = ", ".join(f"${place}" for place in range(2, len(Claim.__struct_fields__) + 1))


async def on(db: Queries, repository: int, resources: Iterable[Resource]) -> list[Claim]:
    """The holders, then the waiters by priority and arrival."""
    return await _where(db, repository, "resource = ANY ($2)", list(resources), order=_IN_LINE)


async def around(db: Queries, repository: int, thread: int) -> list[Claim]:
    """The claims made on this thread, and those whose task it is."""
    task = Resource.of_task(str(thread))
    return await _where(
        db, repository, "thread = $2 OR resource = $3", thread, task, order=_IN_LINE
    )


async def lent(db: Queries, repository: int, threads: Collection[int]) -> list[Claim]:
    """Those `around` any of these threads that a pull request has borrowed."""
    tasks = [Resource.of_task(str(thread)) for thread in threads]
    which = "lent_by IS NOT NULL AND (thread = ANY ($2) OR resource = ANY ($3))"
    return await _where(db, repository, which, list(threads), tasks, order=_IN_LINE)


async def everything(db: Queries, repository: int) -> list[Claim]:
    return await _where(db, repository, "true", order=_IN_LINE)


async def of_agent(db: Queries, repository: int, agent: Agent) -> list[Claim]:
    which = "agent ->> 'login' = $2 AND coalesce(lent_by, agent ->> 'name') = $3"
    found = await _where(db, repository, which, agent.login, agent.name)
    return [claim for claim in found if claim.belongs_to(agent)]


async def with_paths(db: Queries, repository: int) -> list[Claim]:
    return await _where(db, repository, "held AND paths <> '{}'")


async def on_branch(db: Queries, repository: int, branch: str) -> list[Claim]:
    return await _where(db, repository, "branch = $2", branch)


async def overdue(db: Queries, repository: int, now: datetime) -> list[Claim]:
    return await _where(db, repository, "expires_at <= $2", now)


async def silent(db: Queries, repository: int, since: datetime) -> list[Claim]:
    """Held all that time, with no call from their agents and no news of their pull requests."""
    which = """held AND $2 > greatest(
        since,
        (SELECT seen_at FROM agents WHERE repository = $1
         AND (login, name) = (agent ->> 'login', agent ->> 'name')),
        (SELECT seen_at FROM threads WHERE repository = $1 AND number = thread))"""
    return await _where(db, repository, which, since)


async def _where(
    db: Queries, repository: int, which: str, *arguments: object, order: str = "id"
) -> list[Claim]:
    sql = f"SELECT * FROM claims WHERE repository = $1 AND ({which}) ORDER BY {order}"
    return await db.all(Claim, sql, repository, *arguments)


async def next_expiry(db: Queries, repository: int) -> datetime | None:
    sql = "SELECT min(expires_at) FROM claims WHERE repository = $1"
    moment: datetime | None = await db.value(sql, repository)
    return moment


async def add(change: Change, claim: Claim) -> Claim:
    id = await change.db.value(
        f"INSERT INTO claims (repository, {_FIELDS}) VALUES ($1, {_VALUES}) RETURNING id",
        change.repository,
        *astuple(claim)[1:],
    )
    _watch_the_time(change, claim)
    return replace(claim, id=id)


async def update(change: Change, claim: Claim) -> None:
    sql = f"UPDATE claims SET ({_FIELDS}) = ({_VALUES}) WHERE id = $1"
    await change.db.run(sql, *astuple(claim))
    _watch_the_time(change, claim)


def _watch_the_time(change: Change, claim: Claim) -> None:
    if claim.expires_at:
        change.schedule(Kind.EXPIRY, claim.expires_at)


async def remove(change: Change, claim: Claim) -> None:
    await change.db.run("DELETE FROM claims WHERE id = $1", claim.id)


async def renew_work(change: Change, threads: Iterable[int], tasks: Iterable[str] = ()) -> None:
    """Start the time again for the leases of these pull requests and tasks."""
    await change.db.run(
        """UPDATE claims SET expires_at = $4::timestamptz + ttl
           WHERE repository = $1 AND held AND NOT uncollected
           AND (thread = ANY ($2) OR resource = ANY ($3))""",
        change.repository,
        list(threads),
        [Resource.of_task(task) for task in tasks],
        change.now,
    )


async def postpone_all(db: Queries, down_since: datetime, now: datetime) -> None:
    """Nobody could renew while no server was up, so that time does not count."""
    await db.run(
        """UPDATE claims SET expires_at = expires_at + ($2::timestamptz - $1)
           WHERE expires_at > $1""",
        down_since,
        now,
    )
