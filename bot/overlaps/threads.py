"""Keeping the stored work in step with pull requests and claims."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from bot.backlog import store as backlog
from bot.change import Change
from bot.overlaps import pairs, store
from bot.overlaps.work import Work, describe
from bot.people import Agent
from bot.publish import displays
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Pull, Sighting, Thread

REVIEW_TAKES = timedelta(seconds=30)  # At most. All that a new one is told goes in one comment.


def owner(agent: Agent) -> str:
    return f"{agent.login} {agent.name or f'#{agent.pull}'}"


async def follow(
    repo: Repo, change: Change, before: Thread | None, seen: Sighting, pull: Pull
) -> None:
    thread = seen.thread
    enabled = repo.config.overlaps.enabled
    # Even while it is switched off, nothing may be left behind that would be false later.
    if thread.state == "closed" or not (enabled or thread.is_open):
        await forget(change, thread.number)
    if thread.state == "closed" or not enabled:
        return
    stored = await store.work(change.db, change.repository, thread.number)
    work = describe(
        str(thread.number),
        opened_at=seen.created_at or change.now,
        merged_at=None if thread.is_open else seen.closed_at or change.now,
        agent=owner(thread.agent),
        title=thread.title,
        body=seen.body,
        files=seen.files,
        tasks=pull.tasks,
        branch=pull.branch,
        base=pull.base,
    )
    if stored:
        work = replace(work, lines=stored.lines, peak=stored.peak)
    if work != stored:
        await store.save_work(change, thread.number, work)
    pushed = before and before.pull and before.pull.head != pull.head
    is_news = (work != stored or pushed) and seen.updated_at >= repo.record.since
    if thread.is_open and is_news:
        change.request(Kind.OVERLAPS, thread.number)
        if stored is None:
            await displays.hold(change.db, repo.id, thread.number, change.now + REVIEW_TAKES)


async def of_claim(
    repo: Repo, issue: Thread, agent: Agent, paths: Sequence[str], since: datetime
) -> Work:
    task = await backlog.get(repo.db, repo.id, issue.number)
    return describe(
        str(issue.number),
        opened_at=since,
        agent=owner(agent),
        title=issue.title,
        body=task.excerpt if task else "",
        patterns=paths,
        tasks=[str(issue.number)],
        base=repo.record.default_branch,
    )


async def merged(change: Change, number: int) -> None:
    await store.amend_work(change, number, merged_at=change.now)


async def forget(change: Change, number: int) -> None:
    await store.drop_work(change, number)
    await pairs.settle(change, number, [])
