"""A stacked pull request waits for its parent, and then lands where the parent did."""

from bot.repo import Repo
from bot.threads import store as thread_store
from bot.threads.model import Pull

MAX_DEPTH = 50


async def locate(repo: Repo, pull: Pull) -> tuple[int | None, str]:
    """The pull request's parent if it has one, and the branch that its stack lands on."""
    parents: list[int] = []
    branch = pull.base
    while len(parents) < MAX_DEPTH and not await _is_long_lived(repo, branch):
        parent = await thread_store.pull_from(repo.db, repo.id, branch)
        if parent is None or parent.pull is None or parent.number in parents:
            break
        if not parent.is_open and await _lives_on(repo, parent.pull):
            break
        parents.append(parent.number)
        branch = parent.pull.base
    return next(iter(parents), None), branch


async def _lives_on(repo: Repo, merged: Pull) -> bool:
    """Commits made on its branch since it merged would land with the child, unasked."""
    tips = await repo.git.remote_branches(merged.branch)
    return tips.get(merged.branch, merged.head) != merged.head


async def _is_long_lived(repo: Repo, branch: str) -> bool:
    """An open release pull request from `develop` does not make a stack of all that targets it."""
    return (
        branch == repo.record.default_branch
        or await thread_store.any_merged_into(repo.db, repo.id, branch)
        or (await repo.rules(branch)).guarded
    )
