"""Ending the leases that have run out, unless their holders are rightly waiting."""

from datetime import datetime, timedelta
from functools import partial

from bot.change import Change
from bot.claims import ledger, news, store, wording, workload
from bot.claims.model import Claim
from bot.gates import store as gate_store
from bot.github import pulls
from bot.github.errors import GitHubError
from bot.queue import history
from bot.repo import Repo
from bot.threads import store as thread_store

REVIEWS_KEPT_FOR = timedelta(minutes=1)  # Or a lease of seconds would spend GitHub's budget.


async def expire(repo: Repo) -> datetime | None:
    """Returns when the next lease is due."""
    moment = repo.now
    overdue = await store.overdue(repo.db, repo.id, moment)
    in_review = await _in_review(repo, {claim.agent.pull for claim in overdue if claim.agent.pull})
    async with repo.change() as change:
        ended = []
        for claim in await store.overdue(change.db, repo.id, moment):
            if not claim.held or claim.uncollected:
                ended.append(claim)
            elif await _is_sheltered(change, claim, in_review):
                await store.update(change, claim.renewed(change.now))
            else:
                ended.append(claim)
                # Whoever lost the slot may have been overtaken by a merge, and must ask anew.
                restorable = claim.resource.kind != "slot"
                await news.leave(change, claim, wording.expired(claim), restorable=restorable)
        await ledger.end(change, ended, "expired")
        return await store.next_expiry(change.db, repo.id)


async def _in_review(repo: Repo, numbers: set[int]) -> set[int]:
    """Those that are ready, and have been neither judged by a reviewer nor ejected."""
    threads = await thread_store.many(repo.db, repo.id, numbers)
    ready = {number for number, thread in threads.items() if thread.pull and not thread.pull.draft}
    ready -= (await history.ejections(repo.db, repo.id, ready)).keys()
    read = partial(pulls.standings, repo.github, sorted(ready))
    try:
        standings = await repo.app.recall(
            (repo.id, "reviews", *sorted(ready)), read, REVIEWS_KEPT_FOR
        )
    except GitHubError:
        return ready  # The other leases' expiry does not wait for GitHub.
    return {
        number
        for number, standing in standings.items()
        if not standing.objectors and (standing.needs_review or not standing.head_approved)
    }


async def _is_sheltered(change: Change, claim: Claim, in_review: set[int]) -> bool:
    db, repository, resource = change.db, change.repository, claim.resource
    if resource.kind == "slot":
        return False
    if resource.is_task and await gate_store.blocking(db, repository, [resource.name]):
        return True
    pull = await thread_store.get(db, repository, claim.agent.pull) if claim.agent.pull else None
    return bool(
        pull and (pull.number in in_review or await workload.is_parked(db, repository, pull))
    )
