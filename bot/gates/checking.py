"""Reading conditions again, from GitHub and from the clock."""

from datetime import datetime

from bot.app import App
from bot.change import Change
from bot.gates import on_runs, on_threads, settle, store
from bot.gates.model import RUN, TIMER, Aim, Condition, Reading
from bot.repo import Repo
from bot.store.jobs import Job, Kind
from bot.threads import store as thread_store


def request(change: Change, condition: Condition) -> None:
    """The job is the source's own, so that its errors show only to those who may read there."""
    if condition.is_on_github:
        change.request_all([Job(condition.source, Kind.GATE, str(condition))])


async def catch_up(change: Change, aim: Aim) -> None:
    """A webhook that came between a new gate's reading and its commit found no gate to move."""
    condition = aim.condition
    if condition.is_thread and condition.source == change.repository:
        known = await thread_store.get(change.db, change.repository, int(condition.key))
        if known and on_threads.aim_here(condition, known.state) != aim:
            change.request(Kind.THREAD, known.number)
    elif aim.reading.state != "open":
        request(change, condition)


async def tell_other_repositories(change: Change, condition: Condition) -> None:
    if set(await store.watchers(change.db, condition)) - {change.repository}:
        request(change, condition)


async def check(app: App, condition: Condition) -> None:
    """Read it once, then move the gates of each repository that waits, under its lock alone.

    A repository's gates on its own threads move when it observes those, and not here.
    """
    loaded = [await Repo.load(app, id) for id in await store.watchers(app.db, condition)]
    watchers = [repo for repo in loaded if repo and repo.record.active]
    if condition.kind == RUN:
        for repo in watchers:
            await _settle(repo, condition, await on_runs.read(repo, condition))
    elif afar := [repo for repo in watchers if repo.id != condition.source]:
        source = await Repo.load(app, condition.source)
        thread = await on_threads.read(source, int(condition.key))
        aim = await on_threads.aim_from_afar(source, condition, thread.state if thread else None)
        for repo in afar:
            await _settle(repo, condition, aim.reading)


async def _settle(repo: Repo, condition: Condition, reading: Reading | None) -> None:
    if reading:
        async with repo.change() as change:
            await settle.settle(change, condition, reading)


async def time_out(repo: Repo) -> datetime | None:
    """Open the timers that are due, and escalate the other gates. Returns when to come again."""
    async with repo.change() as change:
        due = await store.timed_out(change.db, repo.id, change.now)
        timers = [gate for gate in due if gate.kind == TIMER]
        await settle.move(change, timers, Reading("open", "its time has come"))
        await settle.escalate(change, [gate for gate in due if gate.kind != TIMER])
        return await store.next_timeout(change.db, repo.id)
