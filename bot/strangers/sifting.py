"""Keeping a reconcile, and so a poll, from looking at each thread that strangers have touched."""

from datetime import datetime
from math import ceil

from bot import allowances, labels
from bot.backlog.recent import SLACK
from bot.github import comments
from bot.github.threads import Listed
from bot.repo import Repo
from bot.strangers import knocks, members
from bot.strangers.knocks import Errand, Knock
from bot.threads import store as thread_store
from bot.threads.model import Thread
from bot.threads.observe import record_comment, with_news

THREADS_PER_READ = 20


async def sift(repo: Repo, listed: list[Listed], since: datetime) -> list[Listed]:
    """Returns the members' work. For the other threads it knocks, and finds the commands itself."""
    if not listed:
        return []
    inside = await members.among(repo.db, repo.id, (each.author for each in listed))
    known = await thread_store.many(repo.db, repo.id, [each.number for each in listed])
    pressing, doubted = [], []
    for each in listed:
        before = known.get(each.number)
        long_closed = each.closed_at and each.closed_at < since and not (before and before.is_open)
        if (each.author in inside and not long_closed) or _has_new_request(each, before):
            pressing.append(each)
        elif before is None or before.seen_at <= each.updated_at + SLACK:
            doubted.append(each)
    cleared = await _clear(repo, [known[each.number] for each in doubted if each.number in known])
    if unread := [each for each in doubted if each.number not in cleared]:
        await _knock(repo, unread, inside, since)
    return pressing


def _has_new_request(listed: Listed, before: Thread | None) -> bool:
    """Only a member can change a label."""
    changed = {label.name for label in listed.labels} ^ set(before.labels if before else ())
    return any(map(labels.is_request, changed))


async def _clear(repo: Repo, known: list[Thread]) -> set[int]:
    """Those that need no look, if that can be afforded. Most have had one for their webhook."""
    reads = allowances.strangers_reads(repo.record.installation_id)
    if known and await reads.take(repo.db, repo.now, ceil(len(known) / THREADS_PER_READ)):
        return {thread.number for thread in known} - set(await with_news(repo, known))
    return set()


async def _knock(repo: Repo, unread: list[Listed], inside: set[str], since: datetime) -> None:
    numbers, own_login = {each.number for each in unread}, (await repo.app.identity()).login
    written = [
        comment
        for comment in await comments.since(repo.github, since)
        if comment.thread in numbers
        if comment.updated_at == comment.created_at >= repo.record.since
        if not (comment.user and comment.user.login == own_login)
    ]
    async with repo.change() as change:
        for comment in written:
            await record_comment(change, comment.thread, comment)
        await knocks.add(change, (_knock_of(each, inside) for each in unread))


def _knock_of(listed: Listed, inside: set[str]) -> Knock:
    """Anyone may have stirred a member's old thread, so it does not knock in the member's name."""
    login = "ghost" if listed.author in inside else listed.author
    is_pull = listed.pull_request is not None and listed.is_open
    return Knock(listed.number, login, Errand.PULL if is_pull else Errand.ISSUE)
