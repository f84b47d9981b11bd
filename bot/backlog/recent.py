"""What has happened on GitHub that no webhook has told yet."""

from contextlib import aclosing
from datetime import timedelta

from bot import allowances, labels
from bot.backlog import store
from bot.github import threads as github
from bot.github.etags import PAGE_SIZE
from bot.repo import Repo
from bot.store import jobs
from bot.store.jobs import Kind
from bot.strangers import members
from bot.threads import store as thread_store
from bot.threads.model import Thread

# GitHub's clock is not ours, its times are whole seconds, and its lists lag its writes.
SLACK = timedelta(minutes=1)


async def unseen(repo: Repo) -> set[int]:
    """The threads that the store is behind on. If nothing has changed, it costs one 304."""
    found = set(map(int, await jobs.unfinished(repo.db, repo.id, Kind.THREAD)))
    if not repo.record.adopted:
        found |= await _differing(repo, await github.open_pulls(repo.github))
    page = []
    async with aclosing(github.updates(repo.github, repo.record.reconciled_to - SLACK)) as updates:
        async for listed in updates:
            page.append(listed)
            if len(page) == PAGE_SIZE:
                news, page = await _differing(repo, page), []
                if not news:  # The rest is older still.
                    break
                found |= news
    return found | await _differing(repo, page)


async def _differing(repo: Repo, page: list[github.Listed]) -> set[int]:
    own_login = (await repo.app.identity()).login
    listed = {each.number: each for each in page if not each.is_by(own_login)}
    known = await thread_store.many(repo.db, repo.id, listed)
    assignees = await store.assignees(repo.db, repo.id, list(listed))
    differing = [e for n, e in listed.items() if _differs(e, known.get(n), assignees.get(n))]
    return {each.number for each in await _affordable(repo, differing)}


async def _affordable(repo: Repo, differing: list[github.Listed]) -> list[github.Listed]:
    """Strangers' threads can wait: a pull request hides no task, and an issue needs a label."""
    if not differing:
        return []
    inside = await members.among(repo.db, repo.id, (each.author for each in differing))
    pressing = [e for e in differing if e.author in inside or (e.labels and not e.pull_request)]
    others = len(differing) - len(pressing)
    reads = allowances.strangers_reads(repo.record.installation_id)
    return differing if not others or await reads.take(repo.db, repo.now, others) else pressing


def _differs(listed: github.Listed, known: Thread | None, assignees: set[str] | None) -> bool:
    if known is None or not (known.is_open and listed.is_open):
        return listed.is_open != bool(known and known.is_open)
    # A change in the very second of the last look shows only in what it changed.
    relabelled = {label.name for label in listed.labels} ^ set(known.labels)
    return (
        listed.updated_at > known.seen_at
        or bool(relabelled - labels.OWN)
        or assignees not in (None, {user.canonical.lower() for user in listed.assignees or ()})
    )
