"""Webhook deliveries, from the moment they arrive until they are pruned."""

import asyncio
import logging
from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import astuple

from bot.clock import Clock
from bot.store import jobs
from bot.store.database import Database, Queries

log = logging.getLogger(__name__)

STORE_SECONDS = 4  # A delivery may wait for two commits, and GitHub waits for 10.
DEAD_LETTERS_KEPT_FOR = timedelta(days=30)
KEPT_FOR = timedelta(days=8)  # GitHub Enterprise Server can redeliver for 7.
RECORDED_WITHIN = timedelta(seconds=30)  # GitHub waits that long before it calls one failed.


class Delivery(Struct, frozen=True):
    guid: str
    scope: int
    event: str
    body: bytes


class Inbox:
    """Stores deliveries durably. Those that arrive during one commit share the next."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._waiting: dict[asyncio.Future[Exception | None], Delivery] = {}
        self._storing: asyncio.Task[None] | None = None

    async def store(self, delivery: Delivery) -> None:
        stored: asyncio.Future[Exception | None] = asyncio.Future()
        self._waiting[stored] = delivery
        self._storing = self._storing or asyncio.create_task(self._store_all())
        if failure := await stored:
            raise failure

    async def _store_all(self) -> None:
        while batch := self._waiting:
            self._waiting, failure = {}, None
            try:
                async with asyncio.timeout(STORE_SECONDS):
                    await self._commit(list(batch.values()))
            except Exception as error:
                failure = error
            for stored in batch:
                if not stored.cancelled():  # Its sender has gone.
                    stored.set_result(failure)
        self._storing = None

    async def _commit(self, batch: list[Delivery]) -> None:
        now = self._clock.now()
        guids, scopes, events, bodies = zip(*map(astuple, batch), strict=True)
        await self._db.run(
            f"""WITH stored AS (
                    INSERT INTO deliveries (guid, scope, event, body, received_at)
                    SELECT *, $6 FROM unnest($2::text[], $3::bigint[], $4::text[], $5::bytea[])
                    ON CONFLICT (guid) DO NOTHING),
                {jobs.REQUEST}""",
            jobs.rows({jobs.Job(scope, jobs.Kind.INBOX): now for scope in set(scopes)}),
            *(guids, scopes, events, bodies),
            now,
        )
        stored = {"delivery": " ".join(guids), "github_event": " ".join(events)}
        log.info("Deliveries are stored", extra=stored)


async def waiting(db: Queries, scope: int, limit: int) -> list[Delivery]:
    return await db.all(
        Delivery,
        "SELECT * FROM deliveries WHERE scope = $1 AND NOT handled ORDER BY id LIMIT $2",
        scope,
        limit,
    )


async def known(db: Queries, guids: list[str]) -> set[str]:
    return set(await db.column(str, "SELECT guid FROM deliveries WHERE guid = ANY ($1)", guids))


async def expect_missed(db: Queries, now: datetime) -> None:
    """For a process that is starting, or has its database back: have them sent again."""
    since = await db.value(
        """SELECT least(at, (SELECT received_at FROM deliveries ORDER BY id DESC LIMIT 1))
           FROM uptime WHERE at < $1""",
        now,
    )
    if since:
        downtime = f"{since.isoformat()}/{now.isoformat(timespec='seconds')}"
        job = jobs.Job(jobs.WHOLE_APP, jobs.Kind.REDELIVERY, downtime)
        await jobs.schedule(db, {job: now + RECORDED_WITHIN})


async def mark_handled(db: Queries, handled: list[Delivery], error: str | None = None) -> None:
    """With an error, they stay as dead letters."""
    guids = [delivery.guid for delivery in handled]
    await db.run(
        """UPDATE deliveries
           SET handled = true, error = $2, body = CASE WHEN $2::text IS NOT NULL THEN body END
           WHERE guid = ANY ($1)""",
        guids,
        error,
    )


async def revive(db: Queries, scope: int) -> None:
    await db.run(
        """UPDATE deliveries SET handled = false, error = NULL
           WHERE scope = $1 AND error IS NOT NULL""",
        scope,
    )


async def prune(db: Queries, now: datetime) -> None:
    await db.run(
        """DELETE FROM deliveries
           WHERE handled AND received_at < $1 AND (error IS NULL OR received_at < $2)""",
        now - KEPT_FOR,
        now - DEAD_LETTERS_KEPT_FOR,
    )
