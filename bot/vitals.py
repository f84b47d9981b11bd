"""How the whole deployment is doing, as the database shows it."""

from datetime import datetime, timedelta

from msgspec import Struct

from bot.github.errors import Unauthorized
from bot.store import jobs
from bot.store.database import Queries

LONGEST_SILENCE = timedelta(seconds=30)  # A worker notes the time every second.
LONGEST_DELAY = timedelta(minutes=15)


class Vitals(Struct, frozen=True):
    workers: int
    silent: bool
    key_refused: bool
    jobs_due: int
    jobs_running: int
    jobs_failing: int
    job_delay_seconds: float
    dead_letters: int
    deliveries_waiting: int
    repositories_active: int
    claims_held: int
    pulls_queued: int

    @property
    def stalled(self) -> bool:
        return self.silent or self.job_delay_seconds > LONGEST_DELAY.total_seconds()


async def read(db: Queries, now: datetime) -> Vitals:
    (vitals,) = await db.all(
        Vitals,
        """WITH due AS (SELECT due_at FROM jobs WHERE due_at <= $1 AND runner IS NULL) SELECT
           (SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
            WHERE locktype = 'advisory' AND classid = $2 AND mode = 'ExclusiveLock' AND granted
            AND datname = current_database()) AS workers,
           NOT EXISTS (SELECT FROM uptime WHERE at >= $3) AS silent,
           EXISTS (SELECT FROM jobs WHERE scope = 0 AND kind = $4 AND starts_with(error, $5))
               AS key_refused,
           (SELECT count(*) FROM due) AS jobs_due,
           (SELECT count(*) FROM jobs WHERE runner IS NOT NULL) AS jobs_running,
           (SELECT count(*) FROM jobs WHERE error IS NOT NULL AND due_at IS NOT NULL)
               AS jobs_failing,
           (SELECT extract(epoch FROM $1 - coalesce(min(due_at), $1))::float FROM due)
               AS job_delay_seconds,
           $6::integer AS dead_letters,
           (SELECT count(*) FROM deliveries WHERE NOT handled) AS deliveries_waiting,
           (SELECT count(*) FROM repositories WHERE active AND reachable) AS repositories_active,
           (SELECT count(*) FROM claims WHERE held) AS claims_held,
           (SELECT count(*) FROM entries) AS pulls_queued""",
        now,
        jobs.RUNNER_LOCKS,
        now - LONGEST_SILENCE,
        jobs.Kind.SURVEY,  # It signs in as the app itself.
        Unauthorized.__name__,
        len(await jobs.dead_letters(db)),
    )
    return vitals
