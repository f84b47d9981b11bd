"""What befell an agent's claims while it was away. Its next call is told."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from msgspec import Struct

from bot.change import Change
from bot.claims.model import Claim, Resource
from bot.people import Agent
from bot.store.database import Queries

KEPT_FOR = timedelta(days=30)


class Item(Struct, frozen=True):
    text: str
    lapsed: Claim | None


def addressee(agent: Agent) -> Agent:
    """A name is one agent whichever pull request it calls through."""
    return Agent(agent.login, agent.name) if agent.name else agent


async def leave(change: Change, about: Claim, text: str, *, restorable: bool = False) -> None:
    owner = Agent(about.agent.login, about.lent_by) if about.lent_by else about.agent
    await change.db.run(
        "INSERT INTO news (repository, agent, at, text, lapsed) VALUES ($1, $2, $3, $4, $5)",
        change.repository,
        addressee(owner),
        change.now,
        text,
        about if restorable else None,
    )


async def collect(change: Change, agent: Agent) -> list[Item]:
    return await change.db.all(
        Item,
        """WITH taken AS (DELETE FROM news WHERE repository = $1 AND agent = $2 RETURNING *)
           SELECT * FROM taken ORDER BY id""",
        change.repository,
        addressee(agent),
    )


async def collect_lapsed(change: Change, branch: str | None, pull: int | None) -> list[Claim]:
    """The expired claims for work on this branch or pull request."""
    return await change.db.column(
        Claim,
        """DELETE FROM news WHERE repository = $1
           AND (lapsed ->> 'branch' = $2 OR lapsed -> 'thread' = to_jsonb($3::integer))
           RETURNING lapsed""",
        change.repository,
        branch,
        pull,
    )


async def rule_out_restoring(change: Change, thread: int, resources: Iterable[Resource]) -> None:
    await change.db.run(
        """UPDATE news SET lapsed = NULL WHERE repository = $1
           AND (lapsed -> 'thread' = to_jsonb($2::integer) OR lapsed ->> 'resource' = ANY ($3))""",
        change.repository,
        thread,
        list(resources),
    )


async def prune(db: Queries, now: datetime) -> None:
    await db.run("DELETE FROM news WHERE at < $1", now - KEPT_FOR)
    await db.run("DELETE FROM agents WHERE seen_at < $1", now - KEPT_FOR)
