"""Whether a queued pull request may land, from its live standing on GitHub and its gates."""

from collections.abc import Sequence

from bot.change import Change
from bot.gates import store as gate_store
from bot.github import pulls
from bot.github.checks import Suite
from bot.github.pulls import Standing
from bot.markdown import code, series
from bot.queue import store, wording
from bot.queue.model import Entry
from bot.queue.verdict import Failed, Missing, Running, Verdict, Void
from bot.queue.working import Queue
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def review(queue: Queue, entries: Sequence[Entry]) -> None:
    """Read these entries' pull requests again, and take out those that can no longer land."""
    if not entries:
        return
    standings = await pulls.standings(queue.repo.github, [entry.number for entry in entries])
    async with queue.change() as change:
        await store.spend_entry_hints(change.db, list(entries))
        for entry in entries:
            entry.hints = 0
            await _review(queue, change, entry, standings.get(entry.number))


async def _review(queue: Queue, change: Change, entry: Entry, standing: Standing | None) -> None:
    if standing is None or standing.state != "open":
        await queue.remove(change, entry, "queue.closed", None)
        change.request(Kind.THREAD, entry.number)
    elif standing.base != entry.branch:
        await queue.remove(change, entry, "queue.ejected", wording.base_changed(standing.base))
    elif standing.head != entry.head and entry.pinned:
        await queue.remove(change, entry, "queue.ejected", wording.head_moved(standing.head))
    elif standing.head != entry.head:
        if successor := await _succeed(queue, change, entry, standing.head):
            await _review(queue, change, successor, standing)
    elif (
        isinstance(verdict := queue.policy.judge_pull(standing.suites), Failed)
        and not standing.draft
    ):
        await queue.remove(change, entry, "queue.ejected", wording.own_check_failed(verdict.check))
    else:
        progress, people = entry.progress, _people_wait(standing)
        progress.waiting_for = people or _checks_wait(verdict)
        progress.checks_running = not people and isinstance(verdict, Running)
        progress.has_ci = bool(ci := queue.policy.ci(standing.suites))
        progress.expects = _expected(ci)


async def _succeed(queue: Queue, change: Change, entry: Entry, head: str) -> Entry | None:
    """What was learnt of the old head says nothing of the new one, which keeps only its place."""
    del queue.entries[entry.id]
    if not await store.remove_entry(change, entry):
        return None
    successor = await store.add_entry(
        change,
        entry.number,
        entry.branch,
        head,
        pinned=False,
        by=entry.queued_by,
        at=entry.queued_at,
    )
    queue.entries[successor.id] = successor
    return successor


def _people_wait(standing: Standing) -> str | None:
    if standing.draft:
        return "it to be marked ready for review"
    if standing.objectors:
        return f"the changes that {series(map(code, standing.objectors))} requested"
    return "an approving review" if standing.needs_review else None


def _checks_wait(verdict: Verdict) -> str | None:
    match verdict:
        case Running(check):
            return f"its own check {wording.check_name(check)}"
        case Missing(names):
            return f"its own required {series(map(code, names))} to report"
        case Void(check):
            return f"a new run of {wording.check_name(check)}, which ended in {code(check.state)}"
    return None


def _expected(suites: Sequence[Suite]) -> tuple[str, ...]:
    # A workflow that a push started may be meant for that branch's name alone.
    kept = (suite for suite in suites if not suite.run or suite.run.event == "pull_request")
    return tuple(dict.fromkeys(name for suite in kept for name in suite.reporters))


async def gated(queue: Queue) -> dict[int, str]:
    """What each entry that is behind a gate waits for."""
    db, repository = queue.repo.db, queue.repo.id
    gates = await gate_store.listed(db, repository)
    if not gates:
        return {}
    threads = await thread_store.many(db, repository, (e.number for e in queue.entries.values()))
    waits = {}
    for entry in queue.entries.values():
        tasks = threads[entry.number].tasks if entry.number in threads else {str(entry.number)}
        if shut := [f"gate {gate.id}" for gate in gates if tasks.intersection(gate.blocks)]:
            waits[entry.id] = series(shut)
    return waits
