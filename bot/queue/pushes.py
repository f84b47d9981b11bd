"""A push to a queued pull request by a bot that may push but does not have the write role.

A person who can push to the repository has that role, and a fork's head is pinned anyway.
"""

from datetime import datetime

from bot.change import Change
from bot.github import pulls
from bot.people import Role, is_bot
from bot.queue import store, wording
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def is_outsider(repo: Repo, pusher: str) -> bool:
    return (
        is_bot(pusher)
        and pusher != (await repo.app.identity()).login
        and await repo.role(pusher) < Role.WRITE
    )


async def find_outsider(repo: Repo, head: str) -> str | None:
    """For a push whose delivery may be late or lost."""
    pusher = await pulls.pusher(repo.github, head)
    return pusher if pusher and await is_outsider(repo, pusher) else None


async def outsider_since_asked(repo: Repo, thread: int, standing: pulls.Standing) -> str | None:
    """A comment or a label is read after it is made, and vouches for nothing pushed between."""
    asked = [act.at for act in await thread_store.waiting_acts(repo.db, repo.id, thread)]
    tested = [suite.started_at for suite in standing.suites if suite.started_at]
    is_newer = asked and tested and min(tested) > min(asked)
    return await find_outsider(repo, standing.head) if is_newer else None


async def judge(repo: Repo, change: Change, number: int, pusher: str, at: datetime) -> None:
    if not await is_outsider(repo, pusher):
        return
    entry = await store.entry(change.db, change.repository, number)
    if entry and at >= entry.queued_at.replace(microsecond=0):
        await store.remove_entry(change, entry)
        notice = wording.pushed_by_outsider(pusher)
        change.log("queue.ejected", pull=number, entry=entry.id, reason=notice)
        change.say(number, notice)
        change.request(Kind.QUEUE, entry.branch)
