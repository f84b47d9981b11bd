"""How claims follow what happens to issues and pull requests."""

from datetime import timedelta

from msgspec.structs import replace

from bot import tasks
from bot.change import Change
from bot.claims import branches, ledger, news, presence, store, wording
from bot.claims.model import Resource, Ruling, implied_tasks, rule
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Pull, Thread

GITHUB_CLOSES_WITHIN = timedelta(seconds=2)


async def follow(change: Change, before: Thread | None, after: Thread, repo: Repo) -> None:
    """Act on what changed, not on what stands, so that a released claim stays released."""
    if not after.is_open:
        await _close(change, after)
        if after.pull and after.state == "merged" and before and before.is_open:
            await _finish(change, after, after.pull, repo)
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
                if holder.agent != after.agent:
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
    done = {Resource.of_task(str(thread.number))}
    if thread.state == "merged":
        # Its tasks are done, so nobody who was waiting is sent to do them again.
        done |= {claim.resource for claim in claims if claim.held and claim.resource.is_task}
        claims += await store.on(change.db, change.repository, done)
    claims = list(dict.fromkeys(claims))
    for claim in claims:
        if not claim.held and claim.thread and claim.thread != thread.number:
            change.say(claim.thread, wording.nothing_to_wait_for(claim.resource))
    await ledger.end(change, claims, thread.state)
    await news.rule_out_restoring(change, thread.number, done)


async def _finish(change: Change, thread: Thread, pull: Pull, repo: Repo) -> None:
    """What follows a merge just once."""
    change.log("pull.merged", pull=thread.number, tasks=pull.tasks)
    slot = (await store.on(change.db, change.repository, [Resource.slot(pull.base)]))[:1]
    if slot and rule(slot[0], thread.agent) is not Ruling.HELD_BY_ANOTHER:
        await ledger.end(change, slot, "merged")
    if not pull.fork:
        await branches.retire(change, pull.branch)
    await news.rule_out_restoring(change, thread.number, map(Resource.of_task, pull.tasks))
    settings = repo.config.claims
    if settings.enabled and settings.close_tasks and pull.base == repo.record.default_branch:
        for number in filter(None, map(tasks.number, pull.tasks)):
            change.schedule(Kind.CLOSE_OUT, change.now + GITHUB_CLOSES_WITHIN, number)


async def _rename(change: Change, thread: Thread) -> None:
    """The pull request's `Agent:` line changed. Its claims go with it, and may now be its own."""
    for claim in await store.around(change.db, change.repository, thread.number):
        if claim.agent.pull == thread.number:
            lent_by = None if thread.agent.name else claim.lent_by
            await store.update(change, replace(claim, agent=thread.agent, lent_by=lent_by))
            change.show([claim.resource.thread])
            if not claim.held:
                await ledger.take(change, claim.resource, thread.agent, thread.number)
