import asyncio
from contextlib import AsyncExitStack
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
import pytest

from bot import worker
from bot.github.errors import RateLimited, Unavailable
from bot.store import database, jobs
from bot.store.embedded import embedded_postgres
from bot.store.jobs import Job, Kind
from bot.worker import LONGEST_BACKOFF, MAX_ATTEMPTS, Worker, after_failure
from tests.postgres import connected

JOB = Job(1, Kind.THREAD, "7")


class Crew:
    """Workers whose every run waits for the test to say how it ends."""

    def __init__(self, db, clock, stack):
        self.db, self.clock, self._stack = db, clock, stack
        self.started = asyncio.Queue()

    def hire(self):
        self.worker = Worker(self.db, self.clock, self._perform)
        self._stack.push_async_callback(asyncio.wait, [asyncio.create_task(self.worker.run())])
        self._stack.callback(self.worker.stop)

    async def _perform(self, job):
        ending = asyncio.Future()
        self.started.put_nowait((job, ending))
        return await ending

    async def request(self, *wanted):
        await jobs.request(self.db, wanted, self.clock.now())

    async def next_run(self, expected=JOB):
        job, ending = await self.started.get()
        assert job == expected
        return ending

    async def idle(self):
        while await jobs.busy(self.db, self.clock.now()):
            assert self.started.empty()

    async def advance(self, delta):
        self.clock.moment += delta
        await self.worker.tick()


@pytest.fixture
async def crew(database_url, clock, monkeypatch):
    monkeypatch.setattr(worker, "TICK_SECONDS", 0.05)
    monkeypatch.setattr(worker, "DRAIN_SECONDS", 0.5)
    async with database.connect(database_url) as db, AsyncExitStack() as stack:
        yield Crew(db, clock, stack)


async def test_requests_during_a_run_make_one_more_run_after_it(crew):
    crew.hire()
    crew.hire()
    await crew.request(JOB)
    first = await crew.next_run()

    for key in "abc":
        other = Job(1, Kind.THREAD, key)
        await crew.request(JOB, other)
        (await crew.next_run(other)).set_result(None)
    first.set_result(None)
    (await crew.next_run()).set_result(None)

    await crew.idle()
    assert await crew.db.value("SELECT count(*) FROM jobs") == 0


async def test_two_workers_never_share_a_subject_and_drop_no_request(crew):
    subjects = [Job(1, Kind.THREAD, str(n)) for n in range(4)]
    asked, seen, running, clashes = dict.fromkeys(subjects, 0), {}, set(), []

    async def perform(job):
        clashes.extend(running & {job})
        running.add(job)
        seen[job] = asked[job]
        await crew.db.value("SELECT 1")
        running.discard(job)

    async def ask(job):
        for _ in range(40):
            asked[job] += 1
            await crew.request(job)

    crew._perform = perform
    crew.hire()
    crew.hire()
    await asyncio.gather(*map(ask, subjects * 2))
    await crew.idle()

    assert (clashes, seen) == ([], asked)


async def test_a_run_past_its_time_is_cancelled_and_tried_again(crew, monkeypatch):
    monkeypatch.setattr(worker, "TIMEOUT", timedelta(milliseconds=10))
    crew.hire()
    await crew.request(JOB)
    ending = await crew.next_run()
    await crew.idle()
    assert ending.cancelled()

    await crew.advance(timedelta(seconds=2))
    await crew.next_run()


async def test_a_failing_job_backs_off_and_is_kept_until_it_succeeds(crew):
    crew.hire()
    await crew.request(JOB)
    for _ in range(MAX_ATTEMPTS):
        assert await jobs.dead_letters(crew.db) == []
        (await crew.next_run()).set_exception(KeyError("title"))
        await crew.idle()
        await crew.advance(LONGEST_BACKOFF)
    await crew.idle()
    assert await jobs.dead_letters(crew.db) == [jobs.DeadLetter("thread 7", "KeyError('title')")]

    await crew.request(JOB)
    (await crew.next_run()).set_result(None)
    await crew.idle()
    assert await jobs.dead_letters(crew.db) == []


def test_backoff_doubles_to_a_ceiling_and_an_outage_is_never_given_up_on(clock):
    now = clock.now()
    for attempts, longest in [(1, 2), (2, 4), (7, 128), (9, 300), (10**6, 300)]:
        delay = after_failure(Unavailable(), attempts, now).again_at - now
        assert longest / 2 <= delay.total_seconds() <= longest
    for ended in (asyncpg.InternalClientError, asyncpg.IdleInTransactionSessionTimeoutError):
        assert after_failure(ended("the session has ended"), MAX_ATTEMPTS, now).again_at
    assert after_failure(TimeoutError(), MAX_ATTEMPTS, now).again_at is None


async def test_a_rate_limited_job_waits_without_a_new_attempt(crew):
    crew.hire()
    await crew.request(JOB)
    (await crew.next_run()).set_exception(RateLimited(crew.clock.now() + timedelta(hours=1)))
    await crew.idle()

    await crew.advance(timedelta(minutes=59))
    await crew.idle()
    assert await crew.db.value("SELECT attempts FROM jobs") == 0

    await crew.advance(timedelta(minutes=1))
    (await crew.next_run()).set_result(None)


async def test_a_running_job_is_reclaimed_only_once_its_worker_is_gone(crew, database_url):
    await crew.request(JOB)
    async with connected(database_url) as doomed:
        await doomed.execute("SELECT pg_advisory_lock($1, 99)", jobs.RUNNER_LOCKS)
        await jobs.take(crew.db, 99, crew.clock.now(), worker.ROOM)
        crew.hire()
        await crew.worker.tick()
        assert await crew.db.value("SELECT runner FROM jobs") == 99

    (await crew.next_run()).set_result(None)


async def test_a_frozen_workers_job_goes_to_another(crew):
    await crew.request(JOB)
    async with crew.db.session(silence_seconds=0.3) as frozen:
        await frozen.run("SELECT pg_advisory_lock($1, 99)", jobs.RUNNER_LOCKS)
        assert await jobs.take(frozen, 99, crew.clock.now(), worker.ROOM)
        crew.hire()
        ending = await crew.next_run()

    await jobs.finish(crew.db, JOB, 99, jobs.Outcome())
    assert await jobs.busy(crew.db, crew.clock.now())
    ending.set_result(None)


async def test_a_worker_whose_database_hangs_lets_go_of_its_jobs(crew, monkeypatch):
    monkeypatch.setattr(worker, "SILENCE_SECONDS", 1.5)
    crew.hire()
    await crew.request(JOB)
    first = await crew.next_run()

    async with crew.db.transaction() as db:
        await db.run("LOCK jobs")
        await asyncio.wait([first])

    (await crew.next_run()).set_result(None)
    assert first.cancelled()


async def test_after_losing_every_connection_the_run_stops_and_starts_again(crew, database_url):
    crew.hire()
    await crew.request(JOB)
    first = await crew.next_run()

    async with connected(database_url) as admin:
        await admin.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
               WHERE datname = current_database() AND pid <> pg_backend_pid()"""
        )

    (await crew.next_run()).set_result(None)
    assert first.cancelled()


async def test_one_repositorys_backlog_does_not_keep_another_waiting(crew):
    await crew.request(*(Job(1, Kind.THREAD, str(n)) for n in range(500)))
    late = Job(2, Kind.THREAD, "1")
    await crew.request(late)
    crew.hire()

    assert late in [(await crew.started.get())[0] for _ in range(worker.ROOM[late.lane])]


async def test_slow_work_of_any_amount_keeps_no_decision_waiting(crew):
    slow = [Job(n, kind) for n in range(200) for kind in (Kind.QUEUE, Kind.PUBLISH, Kind.RECONCILE)]
    await crew.request(*slow)
    crew.hire()
    for _ in range(worker.ROOM.total() - worker.ROOM[JOB.lane]):
        await crew.started.get()

    await crew.request(JOB)
    await crew.next_run(JOB)


async def test_those_who_wait_for_one_repository_leave_the_pool_to_others(crew):
    async def change():
        async with crew.db.locking(1):
            pass

    await crew.db.run(
        """INSERT INTO repositories
               (id, installation_id, full_name, clone_url, default_branch, since, reconciled_to)
           VALUES (1, 1, 'acme/shop', '', 'main', now(), now())"""
    )
    async with asyncio.TaskGroup() as group, crew.db.session(60) as frozen:
        await frozen.run("BEGIN; SELECT FROM repositories FOR UPDATE")
        waiting = [group.create_task(change()) for _ in range(50)]
        while not await frozen.value("SELECT count(*) FROM pg_locks WHERE NOT granted"):
            pass
        assert await crew.db.value("SELECT 1") == 1
        assert not any(task.done() for task in waiting)


async def test_work_carries_on_after_the_database_restarts(clock):
    async with AsyncExitStack() as stack, AsyncExitStack() as postgres:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="dibs-tests-")))
        url = await postgres.enter_async_context(embedded_postgres(folder))
        async with database.connect(url) as db, AsyncExitStack() as workers:
            crew = Crew(db, clock, workers)
            crew.hire()
            await crew.request(JOB)
            first = await crew.next_run()

            await postgres.aclose()
            await asyncio.wait([first])
            await postgres.enter_async_context(embedded_postgres(folder))

            (await crew.next_run()).set_result(None)
            await crew.idle()
            assert first.cancelled()
