"""How claims follow what happens to issues and pull requests."""

from msgspec.structs import replace

from bot.change import Change
from bot.claims import ledger, merges, news, presence, store
from bot.claims.model import Resource, implied_tasks
from bot.repo import Repo
from bot.threads.model import Pull, Thread


async def follow(
    change: Change, before: Thread | None, after: Thread, repo: Repo, *, adopted: bool = False
) -> None:
    """Act on what changed, not on what stands, so that a released claim stays released.

    One that was here before Dibs waits in no line: its turn would come as a comment, unasked.
    """
    if not after.is_open:
        if after.state == "merged" and before and before.is_open:
            await merges.follow(change, after, repo, change.now)
        await _close(change, after)
        return
    if before and before.agent != after.agent:
        await _rename(change, after)
    if before and (dropped := set(before.work) - set(after.work)):
        resources = [Resource.of_task(task) for task in dropped]
        claims = await store.on(change.db, change.repository, resources)
        await ledger.end(change, [c for c in claims if c.agent == after.agent], "unlinked")
        await news.rule_out_restoring(change, after.number, ())
    if before and before.pull != after.pull:
        await presence.pushed(change, pull=after.number)
    if repo.config.claims.enabled and after.pull and not after.pull.stranger:
        if before is None:
            await _adopt(change, after, after.pull)
        for task in implied_tasks(after):
            if task not in implied_tasks(before):
                resource = Resource.of_task(task)
                _, holder = await ledger.take(change, resource, after.agent, after.number)
                if holder.agent != after.agent and not adopted:
                    await ledger.contest(change, holder, after.agent)


async def _adopt(change: Change, thread: Thread, pull: Pull) -> None:
    """A new pull request takes on what its agent claimed for no task, and so ends it in time."""
    await presence.pushed(change, pull.branch)
    for claim in await store.of_agent(change.db, change.repository, thread.agent):
        loose = claim.thread is None and claim.resource.kind in ("paths", "name", "branch")
        if loose and claim.held and claim.branch in (None, pull.branch):
            await ledger.take(change, claim.resource, thread.agent, thread.number)


async def _close(change: Change, thread: Thread) -> None:
    claims = await store.around(change.db, change.repository, thread.number)
    await merges.finish(change, claims, thread)
    await news.rule_out_restoring(change, thread.number, [Resource.of_task(str(thread.number))])


async def _rename(change: Change, thread: Thread) -> None:
    """The pull request's `Agent:` line changed. Its claims go with it, and may now be its own."""
    for claim in await store.around(change.db, change.repository, thread.number):
        if claim.agent.pull == thread.number:
            lent_by = None if thread.agent.name else claim.lent_by
            await store.update(change, replace(claim, agent=thread.agent, lent_by=lent_by))
            change.show([claim.resource.thread])
            if not claim.held:
                await ledger.take(change, claim.resource, thread.agent, thread.number)
