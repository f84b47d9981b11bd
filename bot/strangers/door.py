"""The job that lets in those who have knocked: members at once, and strangers as can be afforded.

A change to a thread waits for its turn. A stranger's comment that cannot be answered is dropped.
"""

from datetime import datetime, timedelta

from bot import allowances
from bot.change import Change
from bot.github import collaborators
from bot.github.errors import RateLimited, Unavailable
from bot.queue import hints
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.strangers import knocks, members, parked, prices
from bot.strangers.knocks import Errand, Knock
from bot.threads import store as thread_store
from bot.threads.observe import look, observe

VISITS_PER_RUN = 10
CHECKS_AT_ONCE = 5
LOOKS_AGAIN_AFTER = timedelta(seconds=30)


async def receive(repo: Repo) -> datetime | None:
    """One at a time, since what a visit costs is known only afterwards."""
    for bot in await knocks.bots(repo.db, repo.id):
        await _check(repo, bot)
    for _ in range(VISITS_PER_RUN):
        await _let_members_in(repo)
        knock = await knocks.first(repo.db, repo.id, await prices.affordable(repo))
        if knock is None:
            break
        await _visit(repo, knock)
    else:
        return repo.now
    asking = await knocks.repositories_with_any(repo.db, repo.record.installation_id)
    if repo.id not in asking:
        return None
    await _turn_strangers_away(repo, len(asking))
    return repo.now + LOOKS_AGAIN_AFTER


async def vet(repo: Repo, thread: int) -> None:
    """Decide on a thread's parked acts together, which keeps their order."""
    if not (waiting := await knocks.on(repo.db, repo.id, thread)):
        return
    askers = await parked.logins(repo.db, repo.id, thread)
    checked: dict[Knock, bool] = {}
    for knock in (knock for knock in waiting if knock.login in askers):
        if len(checked) == CHECKS_AT_ONCE or Errand.COMMENT not in await prices.affordable(repo):
            break
        checked[knock] = await _check(repo, knock.login)
    async with repo.change() as change:
        if any([await _decide(repo, change, *each) for each in checked.items()]):
            change.request(Kind.THREAD, thread)


async def _visit(repo: Repo, knock: Knock) -> None:
    if knock.errand is not Errand.COMMENT:
        if await _check(repo, knock.login):
            return
        await _look(repo, knock)
    await vet(repo, knock.thread)
    async with repo.change() as change:
        await knocks.remove(change.db, repo.id, knock)
        if knock.login in await parked.logins(change.db, repo.id, knock.thread):
            await knocks.add(change, [Knock(knock.thread, knock.login, Errand.COMMENT)])
        if knock.errand is Errand.PULL:
            await hints.pull_changed(change, knock.thread)  # It may have been a review.


async def _look(repo: Repo, knock: Knock) -> None:
    before = await thread_store.get(repo.db, repo.id, knock.thread)
    try:
        if repo.record.active and (seen := await look(repo, knock.thread, with_standing=False)):
            await observe(repo, seen)
            await prices.charge_look(repo, before, seen)
    except (RateLimited, Unavailable):
        raise
    except Exception:  # It must not block the line. Its own job will report the fault.
        async with repo.change() as change:
            change.request(Kind.THREAD, knock.thread)


async def _check(repo: Repo, login: str) -> bool:
    """Whether the login is a member."""
    if is_member := await repo.is_member(login):
        await members.add(repo.db, repo.id, [login])
    else:
        await prices.charge_check(repo, login)
    return is_member


async def _decide(repo: Repo, change: Change, knock: Knock, is_member: bool) -> bool:
    db = change.db
    acts = await parked.acts(db, repo.id, knock.thread, knock.login)
    let_in = is_member or (repo.record.active and await prices.pay_answer(repo, change, acts))
    await parked.settle(db, repo.id, knock.thread, knock.login, heard=let_in)
    if knock.errand is Errand.COMMENT:
        await knocks.remove(db, repo.id, knock)
    return let_in


async def _let_members_in(repo: Repo) -> None:
    if await knocks.of_members(repo.db, repo.id):
        async with repo.change() as change:
            await _admit_members(change)


async def _admit_members(change: Change) -> None:
    db, repository = change.db, change.repository
    for knock in await knocks.of_members(db, repository):
        await parked.settle(db, repository, knock.thread, knock.login, heard=True)
        await knocks.remove(db, repository, knock)
        if knock.errand is Errand.PULL:
            await hints.pull_changed(change, knock.thread)
        change.request(Kind.THREAD, knock.thread)


async def _turn_strangers_away(repo: Repo, repositories: int) -> None:
    """There is no budget to ask about each login, but one listing finds every member."""
    listings = allowances.listings(repo.id)
    if await listings.has(repo.db, repo.now):
        listed = await collaborators.triagers(repo.github)
        bots = [bot for bot in await knocks.bots(repo.db, repo.id) if await repo.is_member(bot)]
        async with repo.change() as change:
            await listings.charge(change.db, change.now, repositories)
            await members.add(change.db, repo.id, listed + bots)
            await _admit_members(change)
            await knocks.drop_comments(change)
