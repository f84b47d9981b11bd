from typing import Any

from msgspec import convert

from bot import tasks
from bot.change import Change
from bot.commands import results, table
from bot.commands.call import Call, Reply, listing
from bot.commands.results import Gates
from bot.gates import kinds, settle, store, wording
from bot.gates.model import Condition, Reading
from bot.markdown import code
from bot.refusal import Refused
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def add(call: Call, command: table.GateAdd) -> Reply:
    kind = kinds.KINDS[command.kind]
    example = f"For example: `/dibs gate add {command.kind} {kind.example}`."
    if not command.target:
        raise Refused(f"A `{command.kind}` gate needs a {kind.noun}.", example)
    try:
        condition = Condition(command.kind, kind.parse(command.target, call.repo.record.full_name))
    except ValueError as error:
        raise Refused(str(error), example) from None
    reading = await kind.read(call.repo, condition.target)
    if reading is None:
        raise Refused(f"There is no {kind.noun} {code(condition.target)} here.", example)
    blocks = list(dict.fromkeys([await call.open_task(task) for task in command.blocks or [None]]))

    change = await call.begin()
    if condition.kind == kinds.PULL and await _waits_for(change, condition.target, set(blocks)):
        raise Refused(
            f"#{condition.target} could never merge: it would be waiting for itself.",
            "`/dibs gate list` shows what waits for what.",
        )
    for gate in await store.watching(change.db, change.repository, condition):
        if set(blocks) <= set(gate.blocks):
            return Reply(wording.added(gate))
    gate = await store.add(change, condition, blocks, reading, command.reason, call.login)
    change.log("gate.added", gate=gate.id, condition=condition, blocks=blocks, by=call.login)
    change.request(Kind.GATE, condition)  # Its webhook may have come since the reading.
    await settle.show_blocked(change, blocks)
    return Reply(
        wording.added(gate), [tasks.number(task) for task in blocks if gate.state != "open"]
    )


async def resolve(call: Call, command: table.GateResolve) -> Reply:
    change = await call.begin()
    gate = await store.get(change.db, change.repository, command.id)
    if gate is None:
        raise Refused(f"There is no gate {command.id}.", "`/dibs gate list` shows the gates.")
    if gate.state == "open":
        return Reply(f"Gate {gate.id} is open already: {gate.detail}.")
    await settle.move(change, [gate], Reading("open", f"{code(call.login)} resolved it"))
    return Reply(f"Gate {gate.id} is open.", [tasks.number(task) for task in gate.blocks])


async def list_gates(call: Call, command: table.GateList) -> Reply:
    gates = await store.listed(call.repo.db, call.repo.id, with_open=command.all)
    return Reply(
        listing(wording.listing(gates), "No gate is blocking anything."),
        data=Gates(tuple(convert(gate, results.Gate, from_attributes=True) for gate in gates)),
    )


async def _waits_for(change: Change, pull: str, blocked: set[str]) -> bool:
    """Whether the pull request is one of these tasks, or waits for one through any gates."""
    reached: set[str] = set()
    frontier = {pull}
    while frontier:
        threads = await thread_store.many(change.db, change.repository, map(int, frontier))
        found = frontier.union(*(thread.tasks for thread in threads.values()))
        reached |= found
        gates = await store.blocking(change.db, change.repository, found)
        frontier = {gate.target for gate in gates if gate.kind == kinds.PULL} - reached
    return not reached.isdisjoint(blocked)


IMPLEMENTATIONS: dict[Any, Any] = {
    table.GateAdd: add,
    table.GateResolve: resolve,
    table.GateList: list_gates,
}
