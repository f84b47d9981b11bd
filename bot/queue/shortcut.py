"""A pull request that holds the base's tip was tested by its own checks, and needs no build."""

from bot.queue import candidates, store, strict
from bot.queue.model import Build, Entry
from bot.queue.working import Queue


async def proven_build(queue: Queue, buildable: list[Entry]) -> Build | None:
    """Landing spoils every build that lacks it, so it goes ahead only where there is none."""
    live = [
        build
        for build in queue.builds
        if build.state != "failed" and build.remaining and queue.is_landable(build)
    ]
    for entry in sorted(buildable, key=lambda entry: entry.rank):
        progress = entry.progress
        tried = any(entry.member in build.members and not build.branch for build in queue.builds)
        if (
            progress.proven
            and not (progress.waiting_for or tried or strict.is_behind(entry))
            and all(entry.member in build.members for build in live)
            and await queue.repo.git.contains(entry.head, queue.tip)
            and await _had_full_ci(queue, entry)
        ):
            id = await store.next_build_id(queue.repo.db)
            tree = await queue.repo.git.tree(entry.head)
            build = Build(
                id, (entry.member,), queue.tip, entry.head, tree, None, queue.now, "passed"
            )
            queue.builds.append(build)
            return build
    return None


async def _had_full_ci(queue: Queue, entry: Entry) -> bool:
    """With no checks named, a CLA's or a push's pass must not stand in for skipped workflows."""
    if queue.policy.candidate_checks or entry.progress.workflows:
        return True
    return not await candidates.has_workflows(queue, entry.head)


def worth_building(buildable: list[Entry]) -> list[Entry]:
    """Alone in the queue and holding the tip, it would only be built twice at once."""
    match buildable:
        case [only] if only.progress.checks_running and not strict.is_behind(only):
            return []
    return buildable
