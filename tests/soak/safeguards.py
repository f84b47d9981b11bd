"""Ways to break Dibs, one safeguard each, which show that the soak's checks can fail."""

import asyncio
from contextlib import asynccontextmanager, nullcontext
from datetime import timedelta

from bot import reconcile, takeover
from bot.change import Change
from bot.gates import threads as gates
from bot.publish import publisher
from bot.queue import base, candidates, landing
from bot.repo import Repo
from bot.store.deliveries import Inbox
from bot.worker import Worker


def _answering(value=None):
    async def answer(*_, **__):
        return value

    return answer


def store_first():
    """Acknowledge a delivery, and store it afterwards."""
    store, storing = Inbox.store, []

    async def store_later(*delivery):
        storing.append(asyncio.create_task(store(*delivery)))

    Inbox.store = store_later


def claim_lock():
    """Change a repository without its lock, and without the index that allows one holder."""

    @asynccontextmanager
    async def change(repo):
        await repo.db.run("DROP INDEX IF EXISTS claims_one_holder")
        async with repo.db.transaction() as db:
            yield (unlocked := Change(db, repo.id, repo.now))
            await unlocked.flush()

    Repo.change = change


def tested_tree():
    """Land a passed build, whatever has become of the base since."""

    async def route(queue, build):
        tips = await candidates.assemble(queue, build.remaining, "Merge pull request #{}")
        return list(zip(build.remaining, tips, strict=True))

    async def move_to(queue, tip):
        queue.state.tip = tip

    landing._route, base.move_to, base.still_tests = route, move_to, _answering(True)


def write_deadline():
    """Let a worker that wakes up send the write that it was about to, before it notices."""
    run = Worker._run
    Worker._run = lambda *arguments: _outliving_its_session(run(*arguments))
    takeover.promptly = lambda noted_at: nullcontext()


async def _outliving_its_session(job):
    await asyncio.shield(job)


def look_before_merging_again():
    """Take a merge with no answer for one that did not happen."""

    async def recover(queue):
        queue.state.merging = None

    landing.recover = recover


def look_before_commenting_again():
    """Take a comment with no answer for one that was not posted."""
    publisher._find = _answering()


def wait_before_looking():
    """Look for an unanswered write at once, while GitHub may still be working on it."""
    takeover.SETTLED_AFTER = timedelta()


def reconciling():
    """Go by deliveries alone."""
    reconcile.catch_up = _answering()


def gate_recheck():
    """Never read a gate's condition again unless a delivery points at it."""
    gates.deliveries_may_be_lost = _answering()


def sweep():
    """Leave candidates where they are."""
    candidates.sweep = _answering()


SAFEGUARDS = {
    breaker.__name__.replace("_", "-"): breaker
    for breaker in (
        store_first,
        claim_lock,
        tested_tree,
        write_deadline,
        look_before_merging_again,
        look_before_commenting_again,
        wait_before_looking,
        reconciling,
        gate_recheck,
        sweep,
    )
}
