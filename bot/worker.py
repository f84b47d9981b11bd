"""Runs jobs: under a hard timeout, with backoff, and through database restarts."""

import asyncio
import logging
import random
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

import asyncpg
import msgspec
import pgqueuer
from structlog.contextvars import bound_contextvars

from bot import uptime
from bot.clock import Clock
from bot.github.errors import RateLimited, Unavailable
from bot.store import deliveries, jobs
from bot.store.database import OUTAGE, PLANNER, Database
from bot.store.jobs import Job, Kind, Outcome

log = logging.getLogger(__name__)

# A job may return the time at which it wants to run again.
Perform = Callable[[Job], Awaitable[datetime | None]]

CONCURRENCY = 64
MAX_ATTEMPTS = 8
LONGEST_BACKOFF = timedelta(minutes=5)
TIMEOUT = timedelta(minutes=2)
TIMEOUTS = {Kind.QUEUE: timedelta(minutes=15), Kind.INSTALLATION: timedelta(minutes=15)}
TICK_SECONDS = 0.5
DRAIN_SECONDS = 20


class Worker:
    def __init__(self, db: Database, clock: Clock, perform: Perform) -> None:
        self._db = db
        self._clock = clock
        self._perform = perform
        self._stopping = asyncio.Event()
        self._in_outage = False
        self._running: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self.run())
        try:
            yield
        finally:
            self.stop()
            await task

    async def run(self) -> None:
        while not self._stopping.is_set():
            try:
                await self._session()
            except Exception:
                if not self._in_outage:
                    log.exception("The worker lost its database, and will connect again")
                self._in_outage = True
                await self._pause()

    def stop(self) -> None:
        """Let `run` return once the running jobs have ended."""
        self._stopping.set()

    async def tick(self) -> None:
        """Dispatch the jobs whose time has come, and those that a dead worker left."""
        async with self._db.transaction() as db:
            await jobs.reclaim(db, self._clock.now())
            await jobs.dispatch(db, self._clock.now())
        await uptime.note(self._db, self._clock.now())

    async def _session(self) -> None:
        """Work for as long as one connection lives. Its lock tells others that we do.

        PgQueuer talks every 10 seconds, so the idle timeout ends only a frozen process's session.
        """
        connection = await asyncpg.connect(
            self._db.url, timeout=5, server_settings=PLANNER | {"idle_session_timeout": "45s"}
        )
        runner = random.SystemRandom().getrandbits(31)
        manager = pgqueuer.QueueManager(pgqueuer.Queries.from_asyncpg_connection(connection))

        @manager.entrypoint(jobs.ENTRYPOINT)
        async def receive(carrier: pgqueuer.Job) -> None:
            task = asyncio.create_task(
                self._run(msgspec.json.decode(carrier.payload or b"", type=Job), runner)
            )
            self._running.add(task)
            task.add_done_callback(self._running.discard)
            try:
                await task
            except Exception:
                # The row may still read as ours. Giving up the lock has it reclaimed.
                connection.terminate()
                raise

        connection.add_termination_listener(lambda _: self._abandon())
        try:
            await connection.execute("SELECT pg_advisory_lock($1, $2)", jobs.RUNNER_LOCKS, runner)
            await deliveries.expect_missed(self._db, self._clock.now())
            await uptime.resume(self._db, self._clock.now())
            async with asyncio.TaskGroup() as group:
                dispatching = group.create_task(
                    manager.run(
                        max_concurrent_tasks=CONCURRENCY, log_aggregation_interval=timedelta(0)
                    )
                )
                try:
                    await self._keep_time(connection)
                    manager.shutdown.set()
                    await asyncio.wait([dispatching], timeout=DRAIN_SECONDS)
                finally:
                    self._abandon()  # PgQueuer would wait for them, and take no others meanwhile.
        finally:
            connection.terminate()

    async def _keep_time(self, connection: "asyncpg.Connection[asyncpg.Record]") -> None:
        while not self._stopping.is_set():
            if connection.is_closed():
                raise ConnectionError("the worker's connection closed")
            await self.tick()
            self._in_outage = False
            await self._pause(await jobs.next_due(self._db))

    def _abandon(self) -> None:
        for task in self._running:
            task.cancel()

    async def _pause(self, until: datetime | None = None) -> None:
        left = (until - self._clock.now()).total_seconds() if until else TICK_SECONDS
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), min(max(left, 0.02), TICK_SECONDS))

    async def _run(self, job: Job, runner: int) -> None:
        if past := await jobs.take(self._db, job, runner):
            subject = f"{job.kind} {job.key}".strip()
            with bound_contextvars(job=subject, repository=job.scope, delivery=past.delivery):
                outcome = await self._attempt(job, past.attempts)
                if not outcome.error:
                    log.log(logging.INFO if past.delivery else logging.DEBUG, "A job ran")
            async with self._db.transaction() as db:
                await jobs.finish(db, job, runner, outcome, self._clock.now())

    async def _attempt(self, job: Job, failed_before: int) -> Outcome:
        try:
            async with asyncio.timeout(TIMEOUTS.get(job.kind, TIMEOUT).total_seconds()):
                return Outcome(await self._perform(job))
        except RateLimited as limit:
            return Outcome(limit.retry_at, failed_before)
        except Exception as error:
            outcome = after_failure(error, failed_before + 1, self._clock.now())
            level = logging.WARNING if outcome.again_at else logging.ERROR
            log.log(level, "A job failed, attempt %d", outcome.attempts, exc_info=error)
            return outcome


def after_failure(error: Exception, attempts: int, now: datetime) -> Outcome:
    """Back off. An outage is waited out; any other fault ends as a dead letter."""
    outage = isinstance(error, (Unavailable, *OUTAGE)) and not isinstance(error, TimeoutError)
    delay = min(timedelta(seconds=2 ** min(attempts, 16)), LONGEST_BACKOFF)
    again_at = now + delay * random.uniform(0.5, 1) if outage or attempts < MAX_ATTEMPTS else None
    return Outcome(again_at, attempts, repr(error))
