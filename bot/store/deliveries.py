"""Webhook deliveries, from the moment they arrive until they are pruned."""

import asyncio
from datetime import datetime, timedelta

import msgspec
import zstandard

from bot.clock import Clock
from bot.store import jobs
from bot.store.database import Database, Queries

KEPT_FOR = timedelta(days=8)  # GitHub Enterprise Server can redeliver for 7.
RECORDED_WITHIN = timedelta(seconds=30)  # GitHub waits that long before it calls one failed.

_compressor = zstandard.ZstdCompressor(level=1)


class Delivery(msgspec.Struct, frozen=True):
    guid: str
    scope: int
    event: str
    body: bytes

    @property
    def payload(self) -> bytes:
        return zstandard.decompress(self.body)


class Inbox:
    """Stores deliveries durably. Those that arrive during one commit share the next."""

    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._turn = asyncio.Lock()
        self._batch: list[Delivery] = []
        self._commit: asyncio.Task[None] | None = None

    async def store(self, guid: str, scope: int, event: str, payload: bytes) -> None:
        self._batch.append(Delivery(guid, scope, event, _compressor.compress(payload)))
        self._commit = self._commit or asyncio.create_task(self._commit_batch())
        await asyncio.shield(self._commit)

    async def _commit_batch(self) -> None:
        async with self._turn:
            batch, self._batch, self._commit = self._batch, [], None
            now = self._clock.now()
            async with self._db.transaction() as db:
                scopes = await db.column(
                    int,
                    """INSERT INTO deliveries (guid, scope, event, body, received_at)
                       SELECT *, $5 FROM unnest($1::text[], $2::bigint[], $3::text[], $4::bytea[])
                       ON CONFLICT (guid) DO NOTHING RETURNING scope""",
                    *zip(*map(msgspec.structs.astuple, batch), strict=True),
                    now,
                )
                await jobs.request(db, (jobs.Job(scope, jobs.Kind.INBOX) for scope in scopes), now)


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
        "DELETE FROM deliveries WHERE handled AND error IS NULL AND received_at < $1",
        now - KEPT_FOR,
    )
