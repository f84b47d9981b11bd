"""Builds and landings, pieced together from their events."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal, get_args

from msgspec import Struct, json

from bot.github.checks import Check
from bot.repo import Repo
from bot.store.database import Queries

Outcome = Literal["running", "passed", "failed", "cancelled", "void"]

KEPT_FOR = timedelta(hours=1)

_OUTCOMES = {f"build.{outcome}": outcome for outcome in get_args(Outcome)}
# Each `LIKE` lets its query use a partial index.
_BUILD_EVENTS = """
    SELECT id, at, kind, data::text FROM events
    WHERE repository = $1 AND kind LIKE 'build.%' AND at >= $2 AND id > $3 AND id <= $4
    ORDER BY at, id"""
_LANDINGS = """
    SELECT (landed.data -> 'pull')::integer, entered.id, landed.id, entered.at, landed.at
    FROM events AS landed, LATERAL (
        SELECT id, at FROM events
        WHERE repository = $1 AND kind LIKE 'queue.%' AND kind = 'queue.entered'
        AND data -> 'pull' = landed.data -> 'pull' AND id < landed.id
        ORDER BY id DESC LIMIT 1) AS entered
    WHERE repository = $1 AND kind = 'queue.landed'
    AND landed.at >= $2 AND landed.id > $3 AND landed.id <= $4"""


class Build(Struct, gc=False):
    id: int
    position: int  # Of its start in the log, since many things share an instant.
    started_at: datetime
    pulls: tuple[int, ...]  # With none, it tests the base alone.
    base: str
    outcome: Outcome = "running"
    ended_at: datetime | None = None
    failure: Check | None = None


class Landing(Struct, gc=False):
    """The stay in the queue of the head that landed."""

    pull: int
    entered: int  # Positions in the log.
    left: int
    queued_at: datetime
    at: datetime


class _BuildEvent(Struct, gc=False):
    build: int
    pulls: tuple[int, ...] = ()
    base: str = ""
    failure: Check | None = None


@dataclass
class History:
    """The log only grows, so each catching up reads just what is new."""

    db: Queries
    repository: int
    since: datetime
    builds: dict[int, Build] = field(default_factory=dict)  # In the order of their starts.
    landings: list[Landing] = field(default_factory=list)
    _read_to: int = 0
    _reading: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def catch_up(self, last_event: int) -> None:
        async with self._reading:
            if last_event <= self._read_to:
                return
            span = self.repository, self.since, self._read_to, last_event
            news, landed = await asyncio.gather(
                self.db.source.fetch(_BUILD_EVENTS, *span), self.db.source.fetch(_LANDINGS, *span)
            )
            for event in news:
                self._note(*event)
            self.landings += [Landing(*row) for row in landed]
            self._read_to = last_event

    def _note(self, position: int, at: datetime, kind: str, data: str) -> None:
        event = json.decode(data, type=_BuildEvent)
        if kind == "build.started":
            self.builds[event.build] = Build(event.build, position, at, event.pulls, event.base)
        elif (build := self.builds.get(event.build)) and not build.ended_at:
            build.outcome, build.ended_at, build.failure = _OUTCOMES[kind], at, event.failure


async def recent(repo: Repo, since: datetime) -> tuple[list[Build], list[Landing]]:
    """Those who look at the same span share one history."""

    async def begin() -> History:
        return History(repo.db, repo.id, since)

    history = await repo.app.recall((repo.id, "history", since), begin, KEPT_FOR)
    await history.catch_up(repo.record.last_event)
    return list(history.builds.values()), history.landings


async def latest_builds(repo: Repo, count: int) -> list[Build]:
    since = await repo.db.value(
        """SELECT min(at) FROM (
               SELECT at FROM events
               WHERE repository = $1 AND kind LIKE 'build.%' AND kind = 'build.started'
               ORDER BY at DESC LIMIT $2) AS latest""",
        repo.id,
        count,
    )
    history = History(repo.db, repo.id, since or repo.now)
    await history.catch_up(repo.record.last_event)
    return list(history.builds.values())[-count:]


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
