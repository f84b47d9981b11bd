"""Making, moving and removing gates, and telling the tasks behind them."""

from collections import defaultdict
from collections.abc import Callable, Collection

from bot import tasks
from bot.change import Change
from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.gates import store, wording
from bot.gates.model import Aim, Condition, Gate, Reading, Terms
from bot.queue import hints
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def create(change: Change, aim: Aim, terms: Terms) -> Gate:
    gate = await store.add(change, aim, terms)
    condition = f"{gate.kind} {gate.target}".strip()
    _log(change, "added", gate, condition=condition, by=gate.created_by)
    if gate.timeout_at and gate.state != "open":
        change.schedule(Kind.GATE_TIMEOUT, gate.timeout_at)
    return gate


async def aim_at(change: Change, gate: Gate, aim: Aim) -> Gate:
    gate = await store.aim_at(change, gate, aim)
    _log(change, gate.state, gate, detail=gate.detail)
    return gate


async def remove(change: Change, gate: Gate) -> None:
    await store.remove(change, gate)
    _log(change, "removed", gate)


async def settle(change: Change, condition: Condition, reading: Reading) -> None:
    gates = await store.watching(change.db, change.repository, condition)
    await move(change, [gate for gate in gates if gate.state != reading.state], reading)
    if reworded := [g for g in gates if g.state == reading.state and g.detail != reading.detail]:
        await store.move(change, reworded, reading)
        await show_blocked(change, _blocked(reworded))


async def move(change: Change, gates: list[Gate], reading: Reading, **logged: object) -> None:
    if not gates:
        return
    await store.move(change, gates, reading)
    for gate in gates:
        _log(change, reading.state, gate, detail=reading.detail, **logged)
    await show_blocked(change, _blocked(gates))
    if reading.state != "pending":
        await _tell(change, gates, lambda gate: wording.moved(gate, reading))


async def escalate(change: Change, gates: list[Gate]) -> None:
    if not gates:
        return
    await store.escalate(change, gates)
    for gate in gates:
        _log(change, "escalated", gate, detail=gate.detail)
    await show_blocked(change, _blocked(gates))
    await _tell(change, gates, wording.escalated)


async def show_blocked(change: Change, blocked: Collection[str], *, quiet: bool = False) -> None:
    """Refresh all that these tasks' gates bear on. Quietly, GitHub is left as it is."""
    pulls = await thread_store.open_pulls_for(change.db, change.repository, blocked)
    threads = [*filter(None, map(tasks.number, blocked)), *(pull.number for pull in pulls)]
    change.show([] if quiet else threads)
    await claim_store.renew_work(change, threads, blocked)
    await hints.wake(change)


def _log(change: Change, what: str, gate: Gate, **data: object) -> None:
    change.log(f"gate.{what}", gate=gate.id, blocks=gate.blocks, **data)


def _blocked(gates: list[Gate]) -> set[str]:
    return {task for gate in gates for task in gate.blocks}


async def _tell(change: Change, gates: list[Gate], news: Callable[[Gate], str]) -> None:
    audiences = await _audiences(change, _blocked(gates))
    for gate in gates:
        for thread in {thread for task in gate.blocks for thread in audiences[task]}:
            change.say(thread, news(gate))


async def _audiences(change: Change, blocked: set[str]) -> dict[str, set[int]]:
    """Each task's open pull requests, and its own thread unless one of those speaks for it."""
    db, repository = change.db, change.repository
    audiences = defaultdict(set)
    for pull in await thread_store.open_pulls_for(db, repository, blocked):
        for task in pull.work:
            audiences[task].add(pull.number)
    claims = await claim_store.on(db, repository, map(Resource.of_task, blocked))
    spoken_for = {
        c.resource.name for c in claims if c.held and c.thread in audiences[c.resource.name]
    }
    own = set(filter(None, map(tasks.number, blocked - spoken_for)))
    known = await thread_store.many(db, repository, own)
    for number in own - {number for number, thread in known.items() if not thread.is_open}:
        audiences[str(number)].add(number)
    return audiences
