"""Where protection demands up-to-date branches: one at a time, each updated and then landed."""

from bot.github import pulls
from bot.github.assembly import Conflict, apply
from bot.github.errors import Rejected
from bot.queue import hints, wording
from bot.queue.model import Entry
from bot.queue.working import Queue


async def next_in_line(queue: Queue, buildable: list[Entry]) -> list[Entry]:
    """The first in line once it holds the tip, and nobody until then."""
    for entry in sorted(buildable, key=lambda entry: entry.rank):
        if not is_behind(entry):
            return [entry]
        if not entry.progress.fork and await _update(queue, entry):
            break
    return []


def is_behind(entry: Entry) -> bool:
    return bool(entry.progress.fit and entry.progress.fit.behind)


async def _update(queue: Queue, entry: Entry) -> bool:
    """Whether a new head is on its way."""
    if not queue.is_being_updated(entry):
        try:
            await pulls.update_branch(queue.repo.github, entry.number, entry.head)
        except Rejected as refusal:
            if await _has_moved(queue, entry):
                async with queue.change() as change:
                    await hints.pull_changed(change, entry.number)
                return True
            await queue.eject(entry, wording.update_refused(queue.branch, refusal.message))
            return False
        entry.progress.updated_at = queue.now
        await queue.save()
    return True


async def _has_moved(queue: Queue, entry: Entry) -> bool:
    standing = (await pulls.standings(queue.repo.github, [entry.number])).get(entry.number)
    return not standing or (standing.state, standing.head) != ("open", entry.head)


async def is_own_update(queue: Queue, entry: Entry, head: str) -> bool:
    """Whether the new head adds nothing to the one that was vouched for but the base's commits."""
    if not entry.progress.updated_at:
        return False
    git = queue.repo.git
    commit = await git.commit(head)
    if commit.parents[:1] != (entry.head,) or not await git.contains(queue.tip, commit.parents[-1]):
        return False
    merged = await apply(git, entry.head, commit.parents[-1], "merge", message="", at=queue.now)
    return not isinstance(merged, Conflict) and merged.tree == commit.tree
