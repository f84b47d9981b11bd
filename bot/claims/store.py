from collections.abc import Iterable

from bot.change import Change
from bot.claims.model import Claim, Resource
from bot.people import Agent
from bot.store.database import Queries


async def on(db: Queries, repository: int, resources: Iterable[Resource]) -> list[Claim]:
    """The holders, then the waiters in order of arrival."""
    return await db.all(
        Claim,
        "SELECT * FROM claims WHERE repository = $1 AND resource = ANY ($2) ORDER BY NOT held, id",
        repository,
        list(resources),
    )


async def around(db: Queries, repository: int, thread: int) -> list[Claim]:
    """The claims made on this thread, and those whose task it is."""
    return await db.all(
        Claim,
        """SELECT * FROM claims WHERE repository = $1 AND (thread = $2 OR resource = $3)
           ORDER BY NOT held, id""",
        repository,
        thread,
        Resource.of_task(str(thread)),
    )


async def everything(db: Queries, repository: int) -> list[Claim]:
    return await db.all(Claim, "SELECT * FROM claims WHERE repository = $1 ORDER BY id", repository)


async def add(
    change: Change, resource: Resource, agent: Agent, thread: int | None, *, held: bool
) -> Claim:
    [claim] = await change.db.all(
        Claim,
        """INSERT INTO claims (repository, resource, agent, thread, held, since)
           VALUES ($1, $2, $3, $4, $5, $6) RETURNING *""",
        change.repository,
        resource,
        agent,
        thread,
        held,
        change.now,
    )
    return claim


async def update(change: Change, claim: Claim) -> None:
    await change.db.run(
        """UPDATE claims SET (agent, held, since, thread, lent_by) = ($2, $3, $4, $5, $6)
           WHERE id = $1""",
        claim.id,
        claim.agent,
        claim.held,
        claim.since,
        claim.thread,
        claim.lent_by,
    )


async def remove(change: Change, claim: Claim) -> None:
    await change.db.run("DELETE FROM claims WHERE id = $1", claim.id)
