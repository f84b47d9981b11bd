"""Trying a pull request's merge with each open one that changes the same files."""

import asyncio
from collections.abc import Collection, Sequence

from bot import allowances
from bot.change import Change
from bot.conflicts import store
from bot.conflicts.store import Forecast, Rival
from bot.generated import is_generated
from bot.github.assembly import Conflict, apply, conflicting_paths
from bot.github.errors import NotFound
from bot.repo import Repo
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Pull, Thread

MAX_RIVALS = 200
MAX_PATHS = 20
MERGES_AT_ONCE = 4


async def follow(repo: Repo, change: Change, before: Thread | None, after: Thread) -> None:
    """Git is asked later, in a job, and only if there is something to ask."""
    if before and _merge_inputs(before) == _merge_inputs(after):
        return
    wanted = after.is_open and repo.config.overlaps.enabled
    if wanted and await _rivals(change.db, change.repository, after.number):
        change.request(Kind.CONFLICTS, after.number)
    else:
        await _settle(repo, change, after, [])


def _merge_inputs(thread: Thread) -> object:
    return thread.is_open, thread.pull and (thread.pull.head, thread.pull.base)


async def forecast(repo: Repo, number: int) -> None:
    thread = await thread_store.get(repo.db, repo.id, number)
    if not (thread and thread.pull and thread.is_open):
        return
    rivals = (await _rivals(repo.db, repo.id, number))[:MAX_RIVALS]
    lost = await _fetch(repo, [thread.pull.head, *(r.head for r in rivals)]) if rivals else set()
    if thread.pull.head in lost:
        return
    unsure = {rival.number for rival in rivals if rival.head in lost}
    rivals = [rival for rival in rivals if rival.number not in unsure]
    clashes = await _try_merges(repo, thread.pull, rivals) if rivals else {}
    heads = {number: thread.pull.head} | {rival.number: rival.head for rival in rivals}
    found = []
    for other, paths in clashes.items():
        first, second = sorted((number, other))
        found.append(Forecast((first, second), (heads[first], heads[second]), paths))
    async with repo.change() as change:
        current = await thread_store.many(change.db, repo.id, heads)
        moved = {n for n, now in current.items() if not (now.pull and now.pull.head == heads[n])}
        closed = {n for n, now in current.items() if not now.is_open}
        if number not in moved:
            found = [each for each in found if (moved | closed).isdisjoint(each.pulls)]
            await _settle(repo, change, thread, found, unsure=moved | unsure)


async def _rivals(db: Queries, repository: int, number: int) -> list[Rival]:
    changing = await thread_store.with_files(db, repository, number)
    paths = [path for own in changing for path in own.paths if not is_generated(path)]
    return await store.rivals(db, repository, number, paths) if paths else []


async def _fetch(repo: Repo, heads: list[str]) -> set[str]:
    """Returns those that have been forced away. Each such push brings another look."""
    try:
        await repo.git.fetch(*heads)
    except NotFound:
        if len(heads) == 1:
            return set(heads)
        half = len(heads) // 2
        return await _fetch(repo, heads[:half]) | await _fetch(repo, heads[half:])
    return set()


async def _try_merges(repo: Repo, pull: Pull, rivals: list[Rival]) -> dict[int, tuple[str, ...]]:
    """Each rival goes on top of the base with this one landed, as it would in the queue."""
    git, turns = repo.git, asyncio.Semaphore(MERGES_AT_ONCE)
    tip = (await git.remote_branches(pull.base)).get(pull.base)
    if tip is None:
        return {}
    await git.fetch(tip)
    landed = await apply(git, tip, pull.head, "merge", message="", at=repo.now)
    if isinstance(landed, Conflict):  # With the base, which GitHub shows.
        return {}

    async def clash(rival: Rival) -> tuple[str, ...]:
        async with turns:
            conflicting = await conflicting_paths(git, landed.sha, rival.head)
            paths = {path for path in conflicting if not is_generated(path)}
            if paths:  # Those that it has with the base itself are not this one's doing.
                paths -= await conflicting_paths(git, tip, rival.head)
        return tuple(sorted(paths)[:MAX_PATHS])

    clashes = await asyncio.gather(*map(clash, rivals))
    return {rival.number: paths for rival, paths in zip(rivals, clashes, strict=True) if paths}


async def _settle(
    repo: Repo,
    change: Change,
    own: Thread,
    found: Sequence[Forecast],
    unsure: Collection[int] = (),
) -> None:
    """Make these the pull request's conflicts, leaving alone its pairs with the `unsure`."""
    number = own.number
    known = await store.listed(change.db, change.repository, number)
    kept = {each.pulls for each in found}
    gone = [each for each in known if each.pulls not in kept and each.other(number) not in unsure]
    told = {(each.pulls, each.paths) for each in known}
    new = [each for each in found if (each.pulls, each.paths) not in told]
    if found:
        await store.save(change, found)
    if gone:
        await store.remove(change, gone)
    for kind, forecasts in (("conflict.foreseen", new), ("conflict.cleared", gone)):
        for each in forecasts:
            change.log(kind, pulls=each.pulls, paths=each.paths)
            if await _is_worth_edits(repo, change, own):
                change.show_again(each.pulls)


async def _is_worth_edits(repo: Repo, change: Change, thread: Thread) -> bool:
    """What a stranger's push cannot pay for shows at the next edit that is made anyway."""
    if not (thread.pull and thread.pull.stranger):
        return True
    writes = allowances.strangers_writes(repo.record.installation_id)
    return await writes.take(change.db, change.now, 2, leaving=allowances.KEPT_FOR_OVERLAPS)
