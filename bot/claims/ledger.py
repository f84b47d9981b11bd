"""Taking and ending claims, with the log entries and comments that go with them."""

from collections.abc import Iterable

from msgspec.structs import replace

from bot.change import Change
from bot.claims import store, wording
from bot.claims.model import Claim, Resource, Ruling, Terms, rule
from bot.people import Agent
from bot.store.jobs import Kind

NO_TERMS = Terms()


async def take(
    change: Change, resource: Resource, agent: Agent, thread: int | None, terms: Terms = NO_TERMS
) -> tuple[Ruling, Claim]:
    """Rule on a claim. Returns the ruling, and the claim of whoever then holds the resource."""
    claims = await store.on(change.db, change.repository, [resource])
    ruling = rule(claims[0] if claims else None, agent)
    if ruling is Ruling.HELD_BY_ANOTHER:
        return ruling, claims[0]
    if ruling is Ruling.ALREADY_YOURS:
        collected = await amend(change, claims[0], terms)
        return Ruling.GRANTED if claims[0].uncollected else ruling, collected
    if ruling is Ruling.GRANTED:
        holder = await store.add(change, Claim.new(resource, agent, thread, terms, change.now))
    else:
        previous = claims[0]
        lent_by = previous.agent.name if not agent.name else ""
        holder = replace(previous.owned_by(agent, thread), lent_by=lent_by or None)
        holder = holder.amended(terms).renewed(change.now)
        for waiter in claims[1:]:
            if waiter.agent == agent:
                await store.remove(change, waiter)
        await store.update(change, holder)
        change.show([previous.thread])
        if ruling is Ruling.TAKEN_BACK:
            await contest(change, holder, previous.agent)
    record(change, f"claim.{ruling.name.lower()}", holder)
    change.show(claim.thread for claim in claims)
    return ruling, holder


async def amend(change: Change, claim: Claim, terms: Terms) -> Claim:
    amended = replace(claim, uncollected=False).amended(terms).renewed(change.now)
    await store.update(change, amended)
    if (amended.paths, amended.branch) != (claim.paths, claim.branch):
        record(change, "claim.amended", amended)
    return amended


async def join_line(
    change: Change, holder: Claim, agent: Agent, thread: int | None, terms: Terms
) -> tuple[Claim, bool]:
    """The agent's place in line, and whether it is new. Asking again keeps the place."""
    for waiter in await store.on(change.db, change.repository, [holder.resource]):
        if waiter.agent == agent:
            return await amend(change, replace(waiter, priority=terms.priority), terms), False
    wanted = replace(Claim.new(holder.resource, agent, thread, terms, change.now), held=False)
    waiter = await store.add(change, wanted.renewed(change.now))
    kind = "claim.contested" if agent.pull else "claim.waiting"
    record(change, kind, waiter, holder=holder.agent)
    return waiter, True


async def contest(change: Change, holder: Claim, agent: Agent) -> None:
    """Put a pull request in line, and tell it if another agent holds the claim."""
    if agent.pull:
        _, is_new = await join_line(change, holder, agent, agent.pull, NO_TERMS)
        if is_new and not agent.is_same(holder.agent):
            change.say(agent.pull, wording.contested(holder))


async def end(change: Change, claims: Iterable[Claim], cause: str, **detail: object) -> None:
    """End these claims, and hand each resource that falls free to its first live waiter."""
    freed = []
    for claim in claims:
        await store.remove(change, claim)
        record(change, "claim.ended", claim, cause=cause, **detail)
        if claim.held:
            freed.append(claim.resource)
    for resource in freed:
        await _hand_on(change, resource)


async def _hand_on(change: Change, resource: Resource) -> None:
    waiters = await store.on(change.db, change.repository, [resource])
    change.show(waiter.thread for waiter in waiters)
    for waiter in waiters:
        if waiter.expires_at and waiter.expires_at <= change.now:
            await end(change, [waiter], "expired")
            continue
        heir = waiter.handed_on(change.now)
        await store.update(change, heir)
        record(change, "claim.handed_on", heir)
        if heir.thread:
            change.say(heir.thread, wording.handed_on(heir))
        return


def record(change: Change, kind: str, claim: Claim, **detail: object) -> None:
    extent = {"paths": claim.paths, "branch": claim.branch}
    detail |= {name: value for name, value in extent.items() if value}
    change.log(kind, resource=claim.resource, agent=claim.agent, **detail)
    change.show(claim.shown_on)
    if claim.resource.thread and (claim.agent.pull is None or kind == "claim.inherited"):
        change.request(Kind.OVERLAPS, claim.resource.thread)
