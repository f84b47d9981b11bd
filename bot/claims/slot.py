"""The merge slot, and what keeps it, the queue and the claims from crossing."""

from bot.change import Change
from bot.claims import asked, commands, store, taking, wording
from bot.claims.model import Resource
from bot.commands import table
from bot.commands.call import Call, Pending, Reply
from bot.commands.results import Claimed, Slot
from bot.queue import store as queue_store
from bot.threads.model import Thread


async def acquire(call: Call, command: table.SlotAcquire) -> Reply:
    call.require_name()
    slot, terms = _slot(call, command.branch), asked.terms(command.ttl, command.priority)
    change = await call.begin()
    if entries := await queue_store.entries(change.db, change.repository, slot.name):
        refusal = wording.queue_is_busy(slot.name, [entry.number for entry in entries])
        if not (command.wait and call.bearer):
            raise refusal
        emptied = Pending(lambda event: event.kind.startswith("queue."))
        return Reply(refusal.reason, data=Claimed("waiting"), pending=emptied)
    return await taking.take_all(call, {slot: terms}, wait=command.wait)


async def release(call: Call, command: table.SlotRelease) -> Reply:
    change = await call.begin()
    line = await store.on(change.db, change.repository, [_slot(call, command.branch)])
    own = [claim for claim in line if claim.belongs_to(call.agent) and not command.force]
    return await commands.give_back(call, own or line[:1], force=command.force)


async def check(call: Call, command: table.SlotCheck) -> Reply:
    slot = _slot(call, command.branch)
    line = await store.on(call.db, call.repo.id, [slot])
    holder = line[0] if line else None
    return Reply(
        "\n".join(wording.listing(line)) or wording.free(slot),
        data=Slot(
            slot.name,
            yours=bool(holder and holder.belongs_to(call.agent)),
            holder=holder.lease if holder else None,
            waiters=tuple(waiter.lease for waiter in line[1:]),
        ),
    )


async def require_queueable(change: Change, pull: Thread, branch: str) -> None:
    resources = [Resource.slot(branch), *map(Resource.of_task, pull.work)]
    for claim in await store.on(change.db, change.repository, resources):
        if not claim.held or claim.resource.thread == pull.number:
            continue
        if not claim.resource.is_task:
            raise wording.slot_is_held(claim)
        if not claim.agent.is_same(pull.agent):
            raise wording.contested_in_queue(pull.number, claim)


def _slot(call: Call, branch: str | None) -> Resource:
    return Resource.slot(asked.branch(call.base(branch)))
