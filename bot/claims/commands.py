from bot import labels, tasks
from bot.change import Change
from bot.claims import ledger, store, wording
from bot.claims.model import Claim, Resource, Ruling
from bot.commands import table
from bot.commands.call import Call, Reply
from bot.markdown import code
from bot.refusal import Refused

MAX_NAME = 50 - len(labels.RESOURCE_PREFIX)  # It has to fit in a label.


async def claim(call: Call, command: table.Claim) -> Reply:
    resources = [] if command.component is None else [_named(command.component)]
    if command.task is not None or not resources:
        resources += map(Resource.of_task, await call.open_work(command.task))
    if command.component and call.here:
        await call.open_task(None)
    # A task that is a thread shows the claim itself. Anything else shows where it was asked for.
    here = call.here.number if call.here else None
    change = await call.begin()
    answers, shown_on = [], []
    for resource in resources:
        thread = call.agent.pull or (None if resource.is_task else here)
        ruling, holder = await ledger.take(change, resource, call.agent, thread)
        if ruling is Ruling.HELD_BY_ANOTHER:
            raise wording.taken(holder)
        if ruling is not Ruling.ALREADY_YOURS:
            answers.append(wording.granted(holder))
            shown_on += holder.shown_on
        elif call.by_label and here not in holder.shown_on:
            raise wording.shown_elsewhere(holder)
        else:
            answers.append(wording.already_yours(holder))
    return Reply(" ".join(answers), shown_on)


async def release(call: Call, command: table.Release) -> Reply:
    change = await call.begin()
    claims = await _meant(call, change, command)
    if not claims:
        return Reply("There is no claim to release.")
    others = [claim for claim in claims if not call.speaks_for(claim.agent)]
    if others and not (command.force or call.by_label):
        raise wording.not_yours(others[0])
    await ledger.end(change, claims, "forced" if others else "released", by=call.login)
    for claim in others:
        if claim.shown_on:
            change.say(claim.shown_on[0], wording.taken_away(claim, call.login))
    return Reply(wording.released(claims), [n for claim in claims for n in claim.shown_on])


async def list_claims(call: Call, command: table.Claims) -> Reply:
    claims = await store.everything(call.repo.db, call.repo.id)
    return Reply.listing(wording.listing(claims), "Nothing is claimed.")


async def _meant(call: Call, change: Change, command: table.Release) -> list[Claim]:
    """The claims that a release is about."""
    if call.by_label:  # A label withdraws only what it stood for.
        name = None if command.component is None else Resource.named(command.component)
        shown = await _on_thread(change, call.this_thread().number)
        return [c for c in shown if (c.resource == name if name else c.resource.is_task)]
    if command.task is None and command.component is None:
        shown = await _on_thread(change, call.this_thread().number)
        own = [claim for claim in shown if call.speaks_for(claim.agent)]
        return own if own and not command.force else shown
    claims = []
    if command.component is not None:
        claims += await store.on(change.db, change.repository, [_named(command.component)])
    if command.task is not None:
        task = call.task(command.task)
        if number := tasks.number(task):  # A pull request stands for its tasks.
            around = await store.around(change.db, change.repository, number)
            if for_pull := [c for c in around if c.thread == number and c.resource.is_task]:
                return _one_each(claims + for_pull, number)
        claims += await store.on(change.db, change.repository, [Resource.of_task(task)])
    return _one_each(claims, call.here.number if call.here else None)


async def _on_thread(change: Change, number: int) -> list[Claim]:
    return _one_each(await store.around(change.db, change.repository, number), number)


def _one_each(claims: list[Claim], thread: int | None) -> list[Claim]:
    """For each resource, the thread's place in line if it has one, or else the holder's claim."""
    held = {claim.resource: claim for claim in claims if claim.held}
    return list((held | {c.resource: c for c in claims if thread and c.thread == thread}).values())


def _named(name: str) -> Resource:
    resource = Resource.named(name)
    if not (0 < len(resource.name) <= MAX_NAME and resource.name.isprintable()):
        raise Refused(f"{code(name)} is no name for a claim.", f"Use 1 to {MAX_NAME} characters.")
    return resource
