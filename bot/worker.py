"""Runs jobs: under a hard timeout, with backoff, and through database restarts."""

import asyncio
import logging
import random
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta

from structlog.contextvars import bound_contextvars

from bot import uptime
from bot.clock import Clock
from bot.github.errors import RateLimited, Unavailable
from bot.store import deliveries, jobs
from bot.store.database import OUTAGE, Database, Session
from bot.store.jobs import Job, Kind, Lane, Outcome, Run

log = logging.getLogger(__name__)

# A job may return the time at which it wants to run again.
Perform = Callable[[Job], Awaitable[datetime | None]]

# Jobs at once. Those that write mostly wait for their turn at GitHub, and the rest share a core.
ROOM = Counter({Lane.DECIDING: 64, Lane.LANDING: 64, Lane.WRITING: 128, Lane.BACKGROUND: 8})
MAX_ATTEMPTS = 8
LONGEST_BACKOFF = timedelta(minutes=5)
TIMEOUT = timedelta(minutes=2)
TIMEOUTS = {Kind.QUEUE: timedelta(minutes=15), Kind.INSTALLATION: timedelta(minutes=15)}
TICK_SECONDS = 0.5
DRAIN_SECONDS = 20
# A frozen worker's jobs go to others. One whose database hangs has let go of them well before.
SILENCE_SECONDS = 45


class Worker:
    def __init__(self, db: Database, clock: Clock, perform: Perform) -> None:
        self._db = db
        self._clock = clock
        self._perform = perform
        self._stopping = asyncio.Event()
        self._work_may_be_due = asyncio.Event()
        self._in_outage = False
        self._running: dict[asyncio.Task[None], Lane] = {}
        self._full: set[Lane] = set()  # In these, jobs may be waiting for room.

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
        """Start the jobs whose time has come, and those that a dead worker left."""
        await jobs.reclaim(self._db, self._clock.now())
        await uptime.note(self._db, self._clock.now())
        self._work_may_be_due.set()

    async def _session(self) -> None:
        """Work for as long as one connection lives. Its lock tells others that we do.

        Any failure ends it, and with it every running job, whose rows may still read as ours.
        """
        runner = random.SystemRandom().getrandbits(31)
        async with self._db.session(SILENCE_SECONDS) as session, asyncio.TaskGroup() as group:
            await session.run("SELECT pg_advisory_lock($1, $2)", jobs.RUNNER_LOCKS, runner)
            # What is lost of `take` in a crash is lost with this lock, and so is taken again.
            await session.run("SET synchronous_commit = off")
            # Planning it anew each time would cost more than running it.
            await session.run("SET plan_cache_mode = force_generic_plan")
            await session.wake_on(jobs.CHANNEL, self._work_may_be_due)
            await deliveries.expect_missed(self._db, self._clock.now())
            await uptime.resume(self._db, self._clock.now())
            taking = group.create_task(self._take_jobs(session, runner, group))
            ticking = group.create_task(self._keep_time())
            await self._stopping.wait()
            if self._running:
                await asyncio.wait(self._running, timeout=DRAIN_SECONDS)
            for task in (taking, ticking, *self._running):
                task.cancel()

    async def _take_jobs(self, session: Session, runner: int, group: asyncio.TaskGroup) -> None:
        """It asks at every tick, even with no room, so that it is known to be alive."""
        while True:
            self._work_may_be_due.clear()
            room = {} if self._stopping.is_set() else ROOM - Counter(self._running.values())
            self._full = set(Lane)  # A job may end while it asks.
            runs = await jobs.take(session, runner, self._clock.now(), room)
            taken = Counter(run.job.lane for run in runs)
            for run in runs:
                task = group.create_task(self._run(run, runner))
                self._running[task] = run.job.lane
                task.add_done_callback(self._make_room)
            self._full = {lane for lane in Lane if taken[lane] == room.get(lane, 0)}
            self._in_outage = False
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_SECONDS):
                    await self._work_may_be_due.wait()

    def _make_room(self, task: asyncio.Task[None]) -> None:
        lane = self._running.pop(task)
        if lane in self._full:
            self._work_may_be_due.set()

    async def _keep_time(self) -> None:
        while not self._stopping.is_set():
            await self.tick()
            await self._pause(await jobs.next_due(self._db, self._clock.now()))

    async def _pause(self, until: datetime | None = None) -> None:
        left = (until - self._clock.now()).total_seconds() if until else TICK_SECONDS
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), min(max(left, 0.02), TICK_SECONDS))

    async def _run(self, run: Run, runner: int) -> None:
        job = run.job
        subject = f"{job.kind} {job.key}".strip()
        with bound_contextvars(job=subject, repository=job.scope, delivery=run.delivery):
            outcome = await self._attempt(job, run.attempts)
            if not outcome.error:
                log.log(logging.INFO if run.delivery else logging.DEBUG, "A job ran")
        await jobs.finish(self._db, job, runner, outcome)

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
