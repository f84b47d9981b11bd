"""Pending work: one row per subject, however often it is asked for.

Only one worker can mark a row as running, and a request that comes meanwhile makes it due again.
A general job queue would run the two side by side, or drop the second.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from enum import StrEnum
from itertools import groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import asdict, astuple
from structlog.contextvars import get_contextvars

from bot.store.database import Queries

CHANNEL = "dibs_jobs"  # Told whenever a job has become due.
RUNNER_LOCKS = 0x44696273  # The advisory lock class: "Dibs" in ASCII.
WHOLE_APP = 0


class Kind(StrEnum):
    """In order of priority within a lane."""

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
    STRANGERS = "strangers"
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


class Lane(StrEnum):
    """Each has room of its own in a worker, so that slow work keeps no decision waiting."""

    DECIDING = "deciding"
    LANDING = "landing"
    WRITING = "writing"
    BACKGROUND = "background"


_RANK = {kind: rank for rank, kind in enumerate(Kind)}
_PLACES = 1000
_MAKE_DUE = """INSERT INTO jobs (scope, kind, key, lane, priority, due_at, delivery)
    SELECT scope, kind, key, lane, priority, due_at, delivery
    FROM jsonb_populate_recordset(NULL::jobs, $1)
    ON CONFLICT (scope, kind, key) DO UPDATE SET due_at = least(jobs.due_at, excluded.due_at),
        delivery = coalesce(excluded.delivery, jobs.delivery)"""
# The end of a `WITH` statement, so that a request can share a round trip. $1 is `rows`.
REQUEST = f"""due AS ({_MAKE_DUE} RETURNING runner)
    SELECT pg_notify('{CHANNEL}', '') FROM due WHERE runner IS NULL"""
_DEAD = "due_at IS NULL AND runner IS NULL"


class Job(Struct, frozen=True, order=True):
    scope: int
    kind: Kind
    key: str = ""

    @property
    def lane(self) -> Lane:
        match self.kind:
            case Kind.INBOX | Kind.THREAD | Kind.STRANGERS | Kind.CONFIG | Kind.LIBRARY:
                return Lane.DECIDING
            case Kind.EXPIRY | Kind.GATE | Kind.GATE_TIMEOUT | Kind.DEPENDENCIES:
                return Lane.DECIDING
            case Kind.QUEUE | Kind.STRAY_RUN | Kind.CLOSE_OUT:
                return Lane.LANDING
            case Kind.PUBLISH | Kind.LABELS | Kind.CONFIG_REPORT | Kind.CONFIG_PROPOSAL:
                return Lane.WRITING
        return Lane.BACKGROUND


async def request(db: Queries, jobs: Iterable[Job], now: datetime) -> None:
    """Have each job start at least once after this commits."""
    await db.run(f"WITH {REQUEST}", rows(dict.fromkeys(jobs, now)))


async def schedule(db: Queries, timers: Mapping[Job, datetime]) -> None:
    """Have each job start at its time, unless it is due sooner."""
    await db.run(
        f"{_MAKE_DUE} WHERE jobs.due_at IS NULL OR jobs.due_at > excluded.due_at", rows(timers)
    )


def rows(timers: Mapping[Job, datetime]) -> list[dict[str, object]]:
    """Priority is by kind, then by place among its like, so that a fresh job passes a backlog."""
    delivery = get_contextvars().get("delivery")
    in_order = sorted(timers)  # Locking rows in one order rules out deadlock.
    return [
        asdict(job)
        | {
            "lane": job.lane,
            "priority": _RANK[job.kind] * _PLACES + min(place, _PLACES - 1),
            "due_at": timers[job],
            "delivery": delivery,
        }
        for _, alike in groupby(in_order, attrgetter("scope", "kind"))
        for place, job in enumerate(alike)
    ]


async def unfinished(db: Queries, scope: int, kind: Kind) -> set[str]:
    """The keys of the jobs of a kind that are waiting or running."""
    sql = f"SELECT key FROM jobs WHERE scope = $1 AND kind = $2 AND NOT ({_DEAD})"
    return set(await db.column(str, sql, scope, kind))


async def next_due(db: Queries, now: datetime) -> datetime | None:
    moment: datetime | None = await db.value(
        """SELECT min((SELECT min(due_at) FROM jobs
                       WHERE lane = name AND due_at > $1 AND runner IS NULL))
           FROM unnest($2::text[]) AS name""",
        now,
        list(Lane),
    )
    return moment


class Run(Struct, frozen=True):
    job: Job
    attempts: int  # That failed.
    delivery: str | None  # The latest that led to the job.


async def take(db: Queries, runner: int, now: datetime, room: Mapping[Lane, int]) -> list[Run]:
    """Mark the most urgent jobs that are due as this worker's."""
    return await db.all(
        Run,
        """UPDATE jobs SET runner = $1, due_at = NULL
           WHERE ctid = ANY (ARRAY(
               SELECT taken.ctid FROM unnest($3::text[], $4::integer[]) AS lanes (name, room),
               LATERAL (SELECT ctid FROM jobs WHERE lane = name AND due_at <= $2 AND runner IS NULL
                        ORDER BY priority, due_at LIMIT room FOR UPDATE SKIP LOCKED) AS taken))
           RETURNING jsonb_build_object('scope', scope, 'kind', kind, 'key', key) AS job,
               attempts, delivery""",
        runner,
        now,
        list(room),
        list(room.values()),
    )


class Outcome(Struct, frozen=True):
    """With an error and no time to try again, the job stays as a dead letter."""

    again_at: datetime | None = None
    attempts: int = 0
    error: str | None = None


async def finish(db: Queries, job: Job, runner: int, outcome: Outcome) -> None:
    ours = "(scope, kind, key, runner) = ($1, $2, $3, $4)"
    await db.run(
        f"""WITH spent AS (
                DELETE FROM jobs WHERE {ours}
                AND least(due_at, $5) IS NULL AND $7::text IS NULL RETURNING true)
            UPDATE jobs SET runner = NULL, due_at = least(due_at, $5), attempts = $6, error = $7,
                delivery = CASE WHEN due_at IS NOT NULL OR $7 IS NOT NULL THEN delivery END
            WHERE {ours} AND NOT EXISTS (SELECT FROM spent) RETURNING pg_notify('{CHANNEL}', '')""",
        *astuple(job),
        runner,
        *astuple(outcome),
    )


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


async def revive(db: Queries, now: datetime, scope: int | None = None) -> None:
    """Give each dead job one more attempt, since its cause may have been put right."""
    sql = f"SELECT * FROM jobs WHERE {_DEAD} AND scope = coalesce($1, scope)"
    await request(db, await db.all(Job, sql, scope), now)


async def busy(db: Queries, now: datetime) -> bool:
    return bool(
        await db.value("SELECT true FROM jobs WHERE due_at <= $1 OR runner IS NOT NULL", now)
    )


class DeadLetter(Struct, frozen=True):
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
