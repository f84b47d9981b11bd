"""How claims follow what happens to issues and pull requests."""

from msgspec.structs import replace

from bot.change import Change
from bot.claims import ledger, store, wording
from bot.claims.model import Resource, implied_tasks
from bot.threads.model import Thread


async def follow(change: Change, before: Thread | None, after: Thread, *, may_claim: bool) -> None:
    """Act on what changed, not on what stands, so that a released claim stays released."""
    if not after.is_open:
        await _close(change, after)
        return
    if before and before.agent != after.agent:
        await _rename(change, after)
    if before and (dropped := set(before.work) - set(after.work)):
        claims = await store.on(change.db, change.repository, map(Resource.of_task, dropped))
        await ledger.end(change, [c for c in claims if c.agent == after.agent], "unlinked")
    for task in implied_tasks(after) if may_claim else ():
        if task not in implied_tasks(before):
            _, holder = await ledger.take(change, Resource.of_task(task), after.agent, after.number)
            if holder.agent != after.agent:
                await ledger.wait_behind(change, holder, after.agent)


async def _close(change: Change, thread: Thread) -> None:
    claims = await store.around(change.db, change.repository, thread.number)
    if thread.state == "merged":
        # Its tasks are done, so nobody who was waiting is sent to do them again.
        done = {claim.resource for claim in claims if claim.held and claim.resource.is_task}
        claims += await store.on(change.db, change.repository, done)
    claims = list(dict.fromkeys(claims))
    for claim in claims:
        if not claim.held and claim.thread and claim.thread != thread.number:
            change.say(claim.thread, wording.nothing_to_wait_for(claim.resource))
    await ledger.end(change, claims, thread.state)


async def _rename(change: Change, thread: Thread) -> None:
    """The pull request's `Agent:` line changed. Its claims go with it, and may now be its own."""
    for claim in await store.around(change.db, change.repository, thread.number):
        if claim.agent.pull == thread.number:
            await store.update(change, replace(claim, agent=thread.agent))
            change.show([claim.resource.thread])
            if not claim.held:
                await ledger.take(change, claim.resource, thread.agent, thread.number)
