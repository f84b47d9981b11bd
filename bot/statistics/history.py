"""Builds and landings, pieced together from their events."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, convert

from bot.github.checks import Check
from bot.store.database import Queries

Outcome = Literal["running", "passed", "failed", "cancelled", "void"]


class Build(Struct):
    id: int
    position: int  # Of its start in the log, since many things share an instant.
    started_at: datetime
    pulls: tuple[int, ...]  # With none, it tests the base alone.
    base: str
    outcome: Outcome = "running"
    ended_at: datetime | None = None
    failure: Check | None = None


class Landing(Struct):
    """The stay in the queue of the head that landed."""

    pull: int
    entered: int  # Positions in the log.
    left: int
    queued_at: datetime
    at: datetime


async def builds(db: Queries, repository: int, since: datetime) -> list[Build]:
    """Those that started since then, in order."""
    found: dict[int, Build] = {}
    for position, at, kind, data in await db.source.fetch(
        """SELECT id, at, kind, data FROM events
           WHERE repository = $1 AND kind LIKE 'build.%' AND at >= $2 ORDER BY at, id""",
        repository,
        since,
    ):
        id = data["build"]
        if kind == "build.started":
            found[id] = Build(id, position, at, tuple(data["pulls"]), data["base"])
        elif (build := found.get(id)) and not build.ended_at:
            build.outcome, build.ended_at = kind.removeprefix("build."), at
            build.failure = convert(data["failure"], Check) if data.get("failure") else None
    return list(found.values())


async def latest_builds(db: Queries, repository: int, count: int) -> list[Build]:
    since = await db.value(
        """SELECT min(at) FROM (
               SELECT at FROM events
               WHERE repository = $1 AND kind LIKE 'build.%' AND kind = 'build.started'
               ORDER BY at DESC LIMIT $2) AS latest""",
        repository,
        count,
    )
    return (await builds(db, repository, since))[-count:] if since else []


async def landings(db: Queries, repository: int, since: datetime) -> list[Landing]:
    rows = await db.source.fetch(
        """SELECT (landed.data -> 'pull')::integer, entered.id, landed.id, entered.at, landed.at
           FROM events AS landed, LATERAL (
               SELECT id, at FROM events
               WHERE repository = $1 AND kind LIKE 'queue.%' AND kind = 'queue.entered'
               AND data -> 'pull' = landed.data -> 'pull' AND id < landed.id
               ORDER BY id DESC LIMIT 1) AS entered
           WHERE repository = $1 AND kind = 'queue.landed' AND landed.at >= $2""",
        repository,
        since,
    )
    return [Landing(*row) for row in rows]


async def first_landing(db: Queries, repository: int) -> datetime | None:
    sql = "SELECT min(at) FROM events WHERE repository = $1 AND kind = 'queue.landed'"
    at: datetime | None = await db.value(sql, repository)
    return at


async def suspects(db: Queries, repository: int, branch: str) -> list[int]:
    """The entries that the latest plan held under suspicion."""
    found: list[int] | None = await db.value(
        """SELECT data -> 'plan' -> 'suspects' FROM events
           WHERE repository = $1 AND kind = 'queue.planned' AND data ->> 'branch' = $2
           ORDER BY id DESC LIMIT 1""",
        repository,
        branch,
    )
    return found or []
