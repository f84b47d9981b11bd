"""Whether a queued pull request may land, from its live standing on GitHub and its gates."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from bot.briefing import rules
from bot.gates import store as gate_store
from bot.github import pulls
from bot.github.errors import Rejected
from bot.github.pulls import Standing
from bot.markdown import code, series
from bot.queue import pushes, store, strict, wording
from bot.queue.model import Entry
from bot.queue.verdict import Failed, Missing, Running, Verdict, Void, failures
from bot.queue.working import Queue
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def review_hinted(queue: Queue) -> None:
    """A newcomer that was ready when it was queued is not read again until it lands."""
    hinted = [entry for entry in queue.entries.values() if entry.hints]
    ready = []
    for entry in hinted:
        if entry.hints == 1 and entry.standing:
            await _assess(queue, entry, entry.standing)
            if not entry.progress.waiting_for:
                ready.append(entry)
    await _spend_hints(queue, ready)
    await review(queue, [entry for entry in hinted if entry.hints and entry.id in queue.entries])


async def _spend_hints(queue: Queue, entries: Sequence[Entry]) -> None:
    if entries:
        async with queue.change() as change:
            await store.spend_entry_hints(change.db, list(entries))
        for entry in entries:
            entry.hints, entry.standing = 0, None


async def review(queue: Queue, entries: Sequence[Entry]) -> None:
    """Read these entries' pull requests again, and take out those that can no longer land."""
    if not entries:
        return
    numbers = {number for entry in entries for number in (entry.number, entry.parent) if number}
    standings = await pulls.standings(
        queue.repo.github, sorted(numbers), with_merge_state=queue.policy.rules.guarded
    )
    for entry in entries:
        standing = standings.get(entry.number)
        if standing is None or standing.state != "open":
            async with queue.change() as change:
                await queue.remove(change, entry, "queue.closed", None)
                change.request(Kind.THREAD, entry.number)
        elif current := await _follow(queue, entry, standing, standings.get(entry.parent or 0)):
            await _assess(queue, current, standing)
    await _spend_hints(queue, entries)


async def _follow(
    queue: Queue, entry: Entry, standing: Standing, parent: Standing | None
) -> Entry | None:
    """The entry for the pull request's base and head as they are now, if it stays queued."""
    unstacked = bool(parent and parent.state == "merged" and parent.base == entry.branch)
    if standing.base != entry.base and not (unstacked and standing.base == entry.branch):
        notice = wording.base_changed(standing.base)
    elif entry.parent and not unstacked and not (parent and parent.state == "open"):
        notice = wording.parent_gone(entry.parent, entry.branch)
    elif objection := await _objection_to_head(queue, entry, standing.head):
        notice = objection
    elif unstacked and (refusal := await _retarget(queue, entry, standing)):
        notice = wording.retarget_refused(entry.branch, refusal.message)
    elif unstacked:
        return await _renew(
            queue, replace(entry, head=standing.head, base=entry.branch, parent=None)
        )
    elif standing.head != entry.head:
        return await _renew(queue, replace(entry, head=standing.head))
    else:
        return entry
    await queue.eject(entry, notice)
    return None


async def _objection_to_head(queue: Queue, entry: Entry, head: str) -> str | None:
    if head == entry.head or await strict.is_own_update(queue, entry, head):
        return None
    if entry.pinned:
        return wording.head_moved(head)
    outsider = await pushes.find_outsider(queue.repo, head)
    return outsider and wording.pushed_by_outsider(outsider)


async def _retarget(queue: Queue, entry: Entry, standing: Standing) -> Rejected | None:
    if standing.base != entry.branch:
        try:
            await pulls.edit(queue.repo.github, entry.number, base=entry.branch)
        except Rejected as refusal:
            return refusal
    return None


async def _renew(queue: Queue, entry: Entry) -> Entry | None:
    """What was learnt of the old head says nothing of the new one, which keeps only its place."""
    async with queue.change() as change:
        del queue.entries[entry.id]
        if not await store.remove_entry(change, entry):
            return None
        renewed = await store.add_entry(change, replace(entry, standing=None))
        renewed.progress.updated_at = entry.progress.updated_at
        queue.entries[renewed.id] = renewed
    return renewed


async def _assess(queue: Queue, entry: Entry, standing: Standing) -> None:
    progress, verdict = entry.progress, queue.policy.judge_pull(standing.suites)
    obstacle = f"#{entry.parent} to land first" if entry.parent else _people_wait(standing)
    if isinstance(verdict, Failed) and not (standing.draft or entry.parent):
        if queue.state.red:
            progress.excused = failures(standing.suites) | {verdict.check}
        elif verdict.check not in progress.excused:
            await queue.eject(entry, wording.own_check_failed(verdict.check))
            return
    about_to_run = isinstance(verdict, Missing) and queue.is_being_updated(entry)
    progress.waiting_for = obstacle or _checks_wait(verdict)
    progress.checks_running = not obstacle and (isinstance(verdict, Running) or about_to_run)
    progress.has_ci = bool(queue.policy.ci(standing.suites))
    # A workflow that a push started may be meant for that branch's name alone.
    progress.expects = queue.policy.reporters(standing.suites, "pull_request", None)
    progress.workflows = queue.policy.reporters(standing.suites, "pull_request")
    progress.proven = queue.policy.is_proven(standing)
    progress.fork = standing.fork
    progress.blocked = standing.merge_state == "blocked"
    if standing.merge_state == "behind":
        queue.state.strict = True
    elif standing.merge_state in ("clean", "unstable") and strict.is_behind(entry):
        queue.state.strict = False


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
        case Void(check) | Failed(check):
            return f"a new run of {wording.check_name(check)}, which ended in {code(check.state)}"
    return None


async def gated(queue: Queue) -> dict[int, str]:
    """What each entry waits for that is behind a gate, or behind on a blocking rule."""
    db, repository = queue.repo.db, queue.repo.id
    gates = await gate_store.listed(db, repository)
    rules_block = queue.repo.config.briefing.enabled and await rules.any_blocking(db, repository)
    if not (gates or rules_block):
        return {}
    threads = await thread_store.many(db, repository, (e.number for e in queue.entries.values()))
    unread = await rules.holding_up(db, repository, threads.values()) if rules_block else {}
    on_task = defaultdict(list)
    for gate in gates:
        for task in gate.blocks:
            on_task[task].append(gate.id)
    waits = {}
    for entry in queue.entries.values():
        thread = threads.get(entry.number)
        tasks = thread.tasks if thread else {str(entry.number)}
        shut = [f"gate {id}" for id in sorted({id for task in tasks for id in on_task[task]})]
        if owed := unread.get(entry.number):
            shut.append(f"a `/dibs ack` of {series(code(rule.public_origin) for rule in owed)}")
        if shut:
            waits[entry.id] = series(shut)
    return waits
