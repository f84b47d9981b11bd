"""Pending work: one row per subject, however often it is asked for.

A row goes from waiting, to dispatched (PgQueuer carries it to some worker), to running. Only one
worker can mark a row as running, and a request that comes meanwhile makes it due again.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any, cast

import asyncpg
import msgspec
import pgqueuer
from pgqueuer.domain.types import QueueEntrypoint
from structlog.contextvars import get_contextvars

from bot.store.database import Queries

ENTRYPOINT = "dibs"
RUNNER_LOCKS = 0x44696273  # The advisory lock class: "Dibs" in ASCII.
WHOLE_APP = 0


class Kind(StrEnum):
    """In order of priority."""

    INBOX = "inbox"
    EXPIRY = "expiry"
    QUEUE = "queue"
    STRAY_RUN = "stray-run"
    GATE = "gate"
    GATE_TIMEOUT = "gate-timeout"
    DEPENDENCIES = "dependencies"
    CONFIG = "config"
    LIBRARY = "library"
    THREAD = "thread"
    CLOSE_OUT = "close-out"
    OVERLAPS = "overlaps"
    CONFLICTS = "conflicts"
    PUBLISH = "publish"
    CONFIG_REPORT = "config-report"
    CONFIG_PROPOSAL = "config-proposal"
    INSTALLATION = "installation"
    SURVEY = "survey"
    REDELIVERY = "redelivery"
    RECONCILE = "reconcile"
    POLL = "poll"
    LABELS = "labels"
    TIDY = "tidy"


_RANK = {kind: rank for rank, kind in enumerate(Kind)}
_PLACES = 1000
_DEAD = "due_at IS NULL AND runner IS NULL"
_THIS_JOB = "(scope, kind, key) = ($1, $2, $3)"


class Job(msgspec.Struct, frozen=True, order=True):
    scope: int
    kind: Kind
    key: str = ""


async def request(db: Queries, jobs: Iterable[Job], now: datetime) -> None:
    """Have each job start at least once after this transaction commits."""
    await db.run(
        """INSERT INTO jobs (scope, kind, key, due_at, delivery)
           SELECT scope, kind, key, $2, $3
           FROM jsonb_to_recordset($1) AS job (scope bigint, kind text, key text)
           ON CONFLICT (scope, kind, key) DO UPDATE
           SET due_at = least(jobs.due_at, $2), delivery = coalesce($3, jobs.delivery)""",
        sorted(set(jobs)),  # Locking rows in one order rules out deadlock.
        now,
        get_contextvars().get("delivery"),
    )
    await dispatch(db, now)


async def schedule(db: Queries, timers: Mapping[Job, datetime]) -> None:
    """Have each job start at its time, unless it is due sooner."""
    await db.run(
        """INSERT INTO jobs (scope, kind, key, due_at)
           SELECT * FROM unnest($1::bigint[], $2::text[], $3::text[], $4::timestamptz[])
           ON CONFLICT (scope, kind, key) DO UPDATE SET due_at = excluded.due_at
           WHERE jobs.due_at IS NULL OR jobs.due_at > excluded.due_at""",
        *zip(
            *sorted((job.scope, job.kind, job.key, at) for job, at in timers.items()), strict=True
        ),
    )


async def unfinished(db: Queries, scope: int, kind: Kind) -> set[str]:
    """The keys of the jobs of a kind that are waiting or running."""
    sql = f"SELECT key FROM jobs WHERE scope = $1 AND kind = $2 AND NOT ({_DEAD})"
    return set(await db.column(str, sql, scope, kind))


async def next_due(db: Queries) -> datetime | None:
    sql = "SELECT min(due_at) FROM jobs WHERE runner IS NULL AND NOT dispatched"
    moment: datetime | None = await db.value(sql)
    return moment


async def dispatch(db: Queries, now: datetime) -> None:
    """Hand what is due to PgQueuer. Call it inside a transaction."""
    due = await db.all(
        Job,
        """UPDATE jobs SET dispatched = true
           WHERE ctid = ANY (ARRAY(
               SELECT ctid FROM jobs WHERE due_at <= $1 AND runner IS NULL AND NOT dispatched
               FOR UPDATE SKIP LOCKED))
           RETURNING scope, kind, key""",
        now,
    )
    if due:
        await _pgqueuer(db).enqueue(
            [ENTRYPOINT] * len(due),
            [msgspec.json.encode(job) for job in due],
            list(_priorities(due)),
        )


def _priorities(due: list[Job]) -> Iterator[int]:
    """By kind, then by place among its like, so that a fresh job passes a repository's backlog."""
    ahead: Counter[tuple[int, Kind]] = Counter()
    for job in due:
        yield -(_RANK[job.kind] * _PLACES + min(ahead[job.scope, job.kind], _PLACES - 1))
        ahead[job.scope, job.kind] += 1


def _pgqueuer(db: Queries) -> pgqueuer.Queries:
    return pgqueuer.Queries.from_asyncpg_connection(cast("asyncpg.Connection[Any]", db.source))


async def prune(db: Queries) -> None:
    """PgQueuer logs every job that it carries, and nothing reads that."""
    await _pgqueuer(db).clear_queue_log(ENTRYPOINT)


class Past(msgspec.Struct, frozen=True):
    attempts: int  # That failed.
    delivery: str | None  # The latest that led to the job.


async def take(db: Queries, job: Job, runner: int) -> Past | None:
    """Mark the job as running. None if it is not ours to run."""
    return await db.first(
        Past,
        f"""UPDATE jobs SET runner = $4, due_at = NULL, dispatched = false
            WHERE {_THIS_JOB} AND dispatched RETURNING attempts, delivery""",
        *msgspec.structs.astuple(job),
        runner,
    )


class Outcome(msgspec.Struct, frozen=True):
    """With an error and no time to try again, the job stays as a dead letter."""

    again_at: datetime | None = None
    attempts: int = 0
    error: str | None = None


async def finish(db: Queries, job: Job, runner: int, outcome: Outcome, now: datetime) -> None:
    key = msgspec.structs.astuple(job)
    spent = await db.value(
        f"""UPDATE jobs SET runner = NULL, due_at = least(due_at, $5), attempts = $6, error = $7,
                delivery = CASE WHEN due_at IS NOT NULL OR $7::text IS NOT NULL THEN delivery END
            WHERE {_THIS_JOB} AND runner = $4 RETURNING due_at IS NULL AND error IS NULL""",
        *key,
        runner,
        *msgspec.structs.astuple(outcome),
    )
    if spent:
        await db.run(f"DELETE FROM jobs WHERE {_THIS_JOB}", *key)
    else:
        await dispatch(db, now)


async def reclaim(db: Queries, now: datetime) -> None:
    """Take back the jobs of workers that are gone, which their free locks give away."""
    await db.run(
        """UPDATE jobs SET runner = NULL, due_at = $2
           WHERE ctid = ANY (ARRAY(
               SELECT ctid FROM jobs
               WHERE runner IS NOT NULL AND pg_try_advisory_xact_lock_shared($1, runner)
               FOR UPDATE SKIP LOCKED))""",
        RUNNER_LOCKS,
        now,
    )
    # With nothing left to carry, a job that is still dispatched may have died with its worker.
    # If it has not, it is carried twice, and `take` admits one.
    if not await _pgqueuer(db).queued_work([QueueEntrypoint(ENTRYPOINT)]):
        await db.run(
            """UPDATE jobs SET dispatched = false WHERE ctid = ANY (ARRAY(
                   SELECT ctid FROM jobs WHERE dispatched FOR UPDATE SKIP LOCKED))"""
        )


async def revive(db: Queries, now: datetime, scope: int | None = None) -> None:
    """Give each dead job one more attempt, since its cause may have been put right."""
    sql = f"SELECT * FROM jobs WHERE {_DEAD} AND scope = coalesce($1, scope)"
    await request(db, await db.all(Job, sql, scope), now)


async def busy(db: Queries, now: datetime) -> bool:
    return bool(
        await db.value("SELECT true FROM jobs WHERE due_at <= $1 OR runner IS NOT NULL", now)
    )


class DeadLetter(msgspec.Struct, frozen=True):
    subject: str
    error: str


async def dead_letters(db: Queries, scope: int | None = None) -> list[DeadLetter]:
    """Jobs that were given up on and deliveries that could not be read or routed."""
    return await db.all(
        DeadLetter,
        f"""SELECT subject, error FROM (
               SELECT scope, trim(kind || ' ' || key) AS subject, error FROM jobs
               WHERE {_DEAD}
               UNION ALL
               SELECT scope, 'delivery ' || guid, error FROM deliveries WHERE error IS NOT NULL
           ) AS dead WHERE $1::bigint IS NULL OR scope = $1""",
        scope,
    )
