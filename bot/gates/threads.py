"""How gates follow what happens to issues, pull requests and workflow runs."""

from collections.abc import Iterable

from bot import tasks
from bot.change import Change
from bot.gates import checking, cycles, dependencies, on_threads, settle, store, wording
from bot.gates.model import ISSUE, PULL, RUN, Condition
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Sighting, Thread


async def follow(repo: Repo, change: Change, before: Thread | None, seen: Sighting) -> None:
    thread = seen.thread
    condition = on_threads.condition_on(repo.id, thread)
    gone = thread.state == "closed" and seen.closed_at is None  # Deleted or transferred.
    await _follow_state(change, condition, None if gone else thread.state)
    if before and before.state != thread.state:
        await checking.tell_other_repositories(change, condition)
    adopted = seen.predates(repo.record.since, before)
    if thread.is_open:
        await dependencies.follow(repo, change, thread, seen.body, quiet=adopted)
        if not adopted:
            await _follow_links(change, before, thread)
    elif not adopted and (before is None or before.state != thread.state):
        await _follow_end(change, before, seen)


async def follow_merge(repo: Repo, change: Change, number: int) -> None:
    condition = Condition(repo.id, PULL, str(number))
    await _follow_state(change, condition, "merged")
    await checking.tell_other_repositories(change, condition)


async def state_may_have_changed(change: Change, number: int) -> None:
    """Others' gates move even where Dibs has not started work, and so observes nothing."""
    for kind in (PULL, ISSUE):
        condition = Condition(change.repository, kind, str(number))
        await checking.tell_other_repositories(change, condition)


async def run_changed(change: Change, run: int, workflow: int) -> None:
    itself = Condition(change.repository, RUN, str(run))
    for condition in await store.on_run(change.db, change.repository, itself, workflow):
        checking.request(change, condition)


async def deliveries_may_be_lost(change: Change) -> None:
    """Reconcile finds this repository's threads itself. The rest change without a trace here."""
    for gate in await store.listed(change.db, change.repository):
        if gate.kind == RUN or gate.condition.source != change.repository:
            checking.request(change, gate.condition)
        if gate.timeout_at and not gate.escalated:
            change.schedule(Kind.GATE_TIMEOUT, gate.timeout_at)


async def _follow_state(change: Change, condition: Condition, state: str | None) -> None:
    await settle.settle(change, condition, on_threads.aim_here(condition, state).reading)


async def _follow_end(change: Change, before: Thread | None, seen: Sighting) -> None:
    """Tell those who wait. Claims have seen to a merge."""
    thread = seen.thread
    if thread.pull is None:
        change.log("issue.closed", thread=thread.number)
    elif thread.state == "closed":
        change.log("pull.closed", pull=thread.number, tasks=_loggable(before, thread.pull.tasks))


def _loggable(before: Thread | None, named: Iterable[str]) -> list[str]:
    """Agents read the log, and an outside id can spell out whatever a stranger likes."""
    trusted = before and before.is_open and before.pull and not before.pull.stranger
    return sorted(task for task in named if trusted or tasks.number(task))


async def _follow_links(change: Change, before: Thread | None, thread: Thread) -> None:
    """A pull request takes on the gates of the tasks that it comes to name, and sheds them."""
    db, repository = change.db, change.repository
    known = before.tasks if before else {str(thread.number)}
    if dropped := known - thread.tasks:
        change.log("pull.unlinked", pull=thread.number, tasks=_loggable(before, dropped))
    added = thread.tasks - known
    if added and thread.pull and not thread.pull.stranger:
        for gate in await store.blocking(db, repository, thread.tasks):
            if await cycles.waits_for(db, gate.condition, repository, gate.blocks):
                change.say(thread.number, wording.deadlocked(gate))
