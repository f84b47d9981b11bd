"""Following the base branch, and what its moves mean for the builds."""

from bot.github.assembly import Conflict, apply
from bot.queue import candidates, wording
from bot.queue.model import Build
from bot.queue.working import Queue


async def follow(queue: Queue) -> list[str]:
    """Read the base's tip. Returns the branches under `dibs/`, which come with the same call."""
    pattern = f"{candidates.folder(queue.branch)}/*"
    branches = await queue.repo.git.remote_branches(queue.branch, pattern)
    tip = branches.pop(queue.branch, None)
    if tip is None:
        queue.state.stranded = None
        for entry in list(queue.entries.values()):
            await queue.eject(entry, wording.base_gone(queue.branch))
    elif tip != queue.state.tip:
        await move_to(queue, tip)
        queue.state.untested_since, queue.state.red = queue.now, None
        for build in queue.builds:
            build.outdated = build.outdated or not await still_tests(queue, build)
        await queue.save()
    return list(branches)


async def is_unmoved(queue: Queue) -> bool:
    tips = await queue.repo.git.remote_branches(queue.branch)
    return tips.get(queue.branch) == queue.state.tip


async def move_to(queue: Queue, tip: str) -> None:
    """A candidate pull request's CI tests its merge with the tip, whenever that CI starts."""
    queue.state.tip = tip
    if queue.policy.config.candidates == "pull-request":
        for build in queue.running:
            if not build.outdated:
                merged = await apply(
                    queue.repo.git, tip, build.sha, "merge", message="", at=queue.now
                )
                build.outdated = isinstance(merged, Conflict) or merged.tree != build.tree


async def still_tests(queue: Queue, build: Build) -> bool:
    """Whether landing the rest of the build on today's tip would give the tree that it tests."""
    tips = await candidates.assemble(queue, build.remaining)
    if isinstance(tips, candidates.Misfit):
        return False
    return build.tree == (tips[-1].tree if tips else await queue.repo.git.tree(queue.tip))
