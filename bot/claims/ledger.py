"""Taking and ending claims, with the log entries and comments that go with them."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.change import Change
from bot.claims import store, wording
from bot.claims.model import Claim, Resource, Ruling, rule
from bot.people import Agent


async def take(
    change: Change, resource: Resource, agent: Agent, thread: int | None
) -> tuple[Ruling, Claim]:
    """Rule on a claim. Returns the ruling, and the claim of whoever then holds the resource."""
    claims = await store.on(change.db, change.repository, [resource])
    ruling = rule(claims[0] if claims else None, agent)
    if ruling is Ruling.GRANTED:
        holder = await store.add(change, resource, agent, thread, held=True)
    elif ruling in (Ruling.ALREADY_YOURS, Ruling.HELD_BY_ANOTHER):
        return ruling, claims[0]
    else:
        previous = claims[0]
        lent_by = previous.agent.name if not agent.name else ""
        holder = replace(previous, agent=agent, thread=thread, lent_by=lent_by or None)
        for waiter in claims[1:]:
            if waiter.agent == agent:
                await store.remove(change, waiter)
        await store.update(change, holder)
        change.show([previous.thread])
        if ruling is Ruling.TAKEN_BACK:
            await wait_behind(change, holder, previous.agent)
    _record(change, f"claim.{ruling.name.lower()}", holder)
    change.show(claim.thread for claim in claims)
    return ruling, holder


async def wait_behind(change: Change, holder: Claim, agent: Agent) -> None:
    """Put a pull request next in line, and tell it if another agent holds the claim."""
    claims = await store.on(change.db, change.repository, [holder.resource])
    if agent.pull and all(claim.agent != agent for claim in claims):
        waiter = await store.add(change, holder.resource, agent, agent.pull, held=False)
        _record(change, "claim.contested", waiter, holder=holder.agent)
        if not agent.is_same(holder.agent):
            change.say(agent.pull, wording.contested(holder))


async def end(change: Change, claims: Iterable[Claim], cause: str, **detail: object) -> None:
    """End these claims, and hand each resource that falls free to its first waiter."""
    freed = []
    for claim in claims:
        await store.remove(change, claim)
        _record(change, "claim.ended", claim, cause=cause, **detail)
        if claim.held:
            freed.append(claim.resource)
    for resource in freed:
        if waiters := await store.on(change.db, change.repository, [resource]):
            heir = replace(waiters[0], held=True, since=change.now)
            await store.update(change, heir)
            _record(change, "claim.handed_on", heir)
            change.show(waiter.thread for waiter in waiters)
            if heir.thread:
                change.say(heir.thread, wording.handed_on(heir))


def _record(change: Change, kind: str, claim: Claim, **detail: object) -> None:
    change.log(kind, resource=claim.resource, agent=claim.agent, **detail)
    change.show(claim.shown_on)
