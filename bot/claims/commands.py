from bot import labels
from bot.claims import ledger, store, wording
from bot.claims.model import Claim, Resource, Ruling
from bot.commands import table
from bot.commands.call import Call, Reply
from bot.markdown import code
from bot.refusal import Refused

MAX_NAME = 50 - len(labels.RESOURCE_PREFIX)  # It has to fit in a label.


async def claim(call: Call, command: table.Claim) -> Reply:
    resources = [] if command.component is None else [_named(command.component)]
    if command.task or not resources:
        resources += map(Resource.of_task, await call.open_work(command.task))
    if command.component and call.here:
        await call.open_task(None)
    # A task that is a thread shows the claim itself. Anything else shows where it was asked for.
    here = call.here.number if call.here else None
    change = await call.begin()
    replies = []
    for resource in resources:
        thread = call.agent.pull or (None if resource.is_task else here)
        ruling, holder = await ledger.take(change, resource, call.agent, thread)
        if ruling is Ruling.HELD_BY_ANOTHER:
            raise wording.taken(holder)
        if ruling is Ruling.ALREADY_YOURS:
            replies.append(Reply(wording.already_yours(holder)))
        else:
            replies.append(Reply(wording.granted(holder), shown_on=(thread, resource.thread)))
    return max(replies, key=lambda reply: bool(reply.shown_on))


async def release(call: Call, command: table.Release) -> Reply:
    named = [] if command.component is None else [_named(command.component)]
    if command.task:
        named.append(Resource.of_task(call.task(command.task)))
    change = await call.begin()
    if named:
        claims = await store.on(change.db, change.repository, named)
    else:
        claims = await store.around(change.db, change.repository, call.this_thread().number)
        if call.by_label:
            claims = [claim for claim in claims if claim.resource.is_task]
    claims = _meant(claims, call.here.number if call.here else None)
    if not claims:
        return Reply("There is no claim to release.")
    others = [claim for claim in claims if not call.speaks_for(claim.agent)]
    if others and not command.force:
        raise wording.not_yours(others[0])
    await ledger.end(change, claims, "forced" if others else "released", by=call.login)
    for claim in others:
        if thread := claim.thread or claim.resource.thread:
            change.say(thread, wording.taken_away(claim, call.login))
    shown_on = [thread for claim in claims for thread in (claim.thread, claim.resource.thread)]
    return Reply(wording.released(claims), shown_on)


async def list_claims(call: Call, command: table.Claims) -> Reply:
    claims = await store.everything(call.repo.db, call.repo.id)
    return Reply.listing(wording.listing(claims), "Nothing is claimed.")


def _meant(claims: list[Claim], here: int | None) -> list[Claim]:
    """For each resource, this thread's place in line if it has one, or else the holder's claim."""
    held = {claim.resource: claim for claim in claims if claim.held}
    return list((held | {c.resource: c for c in claims if here and c.thread == here}).values())


def _named(name: str) -> Resource:
    resource = Resource.named(name)
    if not (0 < len(resource.name) <= MAX_NAME and resource.name.isprintable()):
        raise Refused(f"{code(name)} is no name for a claim.", f"Use 1 to {MAX_NAME} characters.")
    return resource
