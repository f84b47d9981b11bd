"""Counts and names, across the jobs."""

from collections.abc import Iterable

from msgspec import Struct

from bot.overlaps.store import Pair
from bot.store.database import Queries


class Summary(Struct, frozen=True):
    full_name: str
    active: bool
    claims: int
    gates: int
    queued: int
    paused: bool


async def summaries(db: Queries, repositories: list[int]) -> list[Summary]:
    return await db.all(
        Summary,
        """SELECT full_name, active,
               (SELECT count(*) FROM claims WHERE repository = own.id AND held) AS claims,
               (SELECT count(*) FROM gates WHERE repository = own.id AND state <> 'open') AS gates,
               (SELECT count(*) FROM entries WHERE repository = own.id) AS queued,
               EXISTS (SELECT FROM queues WHERE repository = own.id AND paused <> '') AS paused
           FROM repositories AS own WHERE id = ANY ($1) AND reachable AND clone_url <> ''
           ORDER BY active DESC, lower(full_name)""",
        repositories,
    )


async def titles(db: Queries, repository: int, numbers: Iterable[int | None]) -> dict[int, str]:
    sql = "SELECT number, title FROM threads WHERE repository = $1 AND number = ANY ($2)"
    return {row[0]: row[1] for row in await db.source.fetch(sql, repository, list(numbers))}


async def overlaps(db: Queries, repository: int) -> list[Pair]:
    return await db.all(
        Pair,
        """SELECT * FROM overlaps_found WHERE repository = $1 AND current AND NOT dismissed
           ORDER BY later DESC, earlier""",
        repository,
    )
