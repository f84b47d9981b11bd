"""What follows a merge, just once: the slot is free, and the work is done."""

from datetime import datetime, timedelta

from bot import tasks
from bot.backlog import store as backlog
from bot.change import Change
from bot.claims import branches, ledger, news, store, wording
from bot.claims.model import Claim, Resource, Ruling, rule
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Thread

GITHUB_CLOSES_WITHIN = timedelta(seconds=2)


async def follow(change: Change, thread: Thread, repo: Repo, merged_at: datetime) -> None:
    pull = thread.pull
    assert pull
    around = await store.around(change.db, change.repository, thread.number)
    done = {Resource.of_task(task) for task in pull.tasks}
    done |= {claim.resource for claim in around if claim.held and claim.resource.is_task}
    claims = await store.on(change.db, change.repository, [*done, Resource.slot(pull.base)])
    # A merge may be learnt of late. GitHub's times are whole seconds.
    holders = [c for c in claims if c.held and c.since.replace(microsecond=0) <= merged_at]
    own = [c for c in holders if c.resource.is_task and _is_landed_by(c, thread)]
    slot = [c for c in holders if not c.resource.is_task and await _served(change, c, thread, own)]
    finished = {claim.resource for claim in own}
    await finish(change, [claim for claim in claims if claim.resource in finished], thread)
    await ledger.end(change, slot, "merged")
    change.log("pull.merged", pull=thread.number, tasks=pull.tasks)
    if not pull.fork:
        await branches.retire(change, pull.branch)
    await news.rule_out_restoring(change, thread.number, done)
    issues = list(filter(None, map(tasks.number, pull.tasks)))
    await backlog.mark_done(change, issues)
    settings = repo.config.claims
    if settings.enabled and settings.close_tasks and pull.base == repo.record.default_branch:
        for number in issues:
            change.schedule(Kind.CLOSE_OUT, change.now + GITHUB_CLOSES_WITHIN, number)


async def finish(change: Change, claims: list[Claim], closed: Thread) -> None:
    """End the claims and their lines, so that nobody who was waiting is sent to do it again."""
    for waiter in (claim for claim in claims if not claim.held and claim.resource.is_task):
        if waiter.thread is None:
            await news.leave(change, waiter, wording.finished(waiter.resource))
        elif waiter.thread != closed.number:
            change.say(waiter.thread, wording.nothing_to_wait_for(waiter.resource))
    await ledger.end(change, claims, closed.state)


def _is_landed_by(holder: Claim, pull: Thread) -> bool:
    """Its own pull request, or one that would have inherited it had Dibs seen it open."""
    return holder.agent.pull == pull.number or rule(holder, pull.agent) is Ruling.INHERITED


async def _served(change: Change, slot: Claim, pull: Thread, landed: list[Claim]) -> bool:
    """Whether this was the merge that the slot was taken for."""
    holder, author = slot.agent, pull.agent
    if holder.is_same(author):
        return True
    if holder.login != author.login or holder.pull or (holder.name and author.name):
        return False
    if not holder.name:
        return True
    # A pull request with no name is the holder's, unless there is a sign that it is another's.
    if names := {claim.lent_by or claim.agent.name for claim in landed} - {""}:
        return holder.name in names
    return not await thread_store.open_pulls_of(change.db, change.repository, holder)
