"""Candidates: assembling them, putting them where CI will run, and clearing them away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count

from bot import takeover
from bot.github import pulls, runs
from bot.github.assembly import Conflict, apply
from bot.github.git import Commit
from bot.queue import store, wording
from bot.queue.model import Build, Member
from bot.queue.store import Slot
from bot.queue.working import Queue

WORKFLOWS = ".github/workflows"
IDLE_SLOT_LIFE = timedelta(days=1)
PUSH_TAKES = timedelta(minutes=5)  # At most. Git carries on when its worker is killed.

_CANDIDATE = re.compile(r"dibs/.+/(slot|build)-[0-9]+")


@dataclass(frozen=True)
class Misfit:
    member: Member
    paths: tuple[str, ...]


def is_candidate(branch: str) -> bool:
    return bool(_CANDIDATE.fullmatch(branch))


async def assemble(
    queue: Queue, members: Sequence[Member], message: str = ""
) -> list[Commit] | Misfit:
    """The base's tip after each of these lands in turn, or the first that cannot."""
    await queue.repo.git.fetch(queue.tip, *(member.head for member in members))
    tips: list[Commit] = []
    for member in members:
        result = await apply(
            queue.repo.git,
            tips[-1].sha if tips else queue.tip,
            member.head,
            queue.method,
            message=message.format(member.number),
            at=queue.now,
        )
        if isinstance(result, Conflict):
            return Misfit(member, result.paths)
        tips.append(result)
    return tips


async def prepare(queue: Queue, members: Sequence[Member]) -> Build | Misfit:
    id = await store.next_build_id(queue.repo.db)
    tips = await assemble(queue, members, f"Test pull request {{}} in build {id}")
    if isinstance(tips, Misfit):
        return tips
    top = tips[-1] if tips else None
    if top is None or top.sha == queue.tip:
        # CI needs a commit of its own to run on, even if nothing changes.
        git, tip = queue.repo.git, queue.tip
        empty = await apply(git, tip, tip, "squash", message=f"Test build {id}", at=queue.now)
        assert isinstance(empty, Commit)
        top = empty
    build = Build(id, tuple(members), queue.tip, top.sha, top.tree, _branch(queue, id), queue.now)
    build.no_ci = not await _expects_ci(queue, build)
    return build


async def _expects_ci(queue: Queue, build: Build) -> bool:
    if queue.policy.candidate_checks or any(e.progress.has_ci for e in queue.members(build)):
        return True
    return await has_workflows(queue, build.sha)


async def has_workflows(queue: Queue, sha: str) -> bool:
    """The base counts too, or a pull request could excuse itself by deleting them."""
    return any([await queue.repo.git.has_path(each, WORKFLOWS) for each in (queue.tip, sha)])


async def launch(queue: Queue, build: Build) -> None:
    """Stored first, so that its results find it. One that is still `starting` later is dropped."""
    repo = queue.repo
    assert build.branch
    queue.builds.append(build)
    noted_at = queue.now
    await queue.save()
    with takeover.promptly(noted_at):
        await repo.git.push({build.branch: build.sha})
    is_slot = queue.policy.config.candidates == "pull-request"
    if is_slot:
        slots = await store.slots(repo.db, repo.id, queue.branch)
        if all(slot.branch != build.branch for slot in slots):
            title, body = wording.candidate(build.branch)
            await pulls.find_or_open(
                repo.github, branch=build.branch, base=queue.branch, title=title, body=body
            )
    async with queue.change() as change:
        if is_slot:
            await store.use_slot(change.db, repo.id, queue.branch, Slot(build.branch, queue.now))
        build.state = "running"
        numbers = [member.number for member in build.members]
        change.log("build.started", build=build.id, pulls=numbers, sha=build.sha, base=build.base)


async def cancel(queue: Queue, build: Build) -> None:
    repo = queue.repo
    for run in await store.runs_of(repo.db, build.id) or await runs.going(repo.github, build.sha):
        await runs.cancel(repo.github, run)
    async with queue.change() as change:
        queue.builds.remove(build)
        change.log("build.cancelled", build=build.id)


async def sweep(queue: Queue, branches: Sequence[str]) -> datetime | None:
    """Delete the candidate branches that nothing needs, which also closes their pull requests.

    Returns when the next idle slot will be due.
    """
    repo = queue.repo
    slots = await store.slots(repo.db, repo.id, queue.branch)
    needed = {build.branch for build in queue.running}
    expiries = {slot.branch: slot.used_at + IDLE_SLOT_LIFE for slot in slots}
    kept = needed | {branch for branch, expiry in expiries.items() if expiry > queue.now}
    for branch in expiries.keys() - kept:
        await store.forget_slot(repo.db, repo.id, branch)
    ours = (b for b in branches if is_candidate(b) and b.rpartition("/")[0] == folder(queue.branch))
    await repo.git.push({branch: None for branch in ours if branch not in kept})
    return min((expiry for expiry in expiries.values() if expiry > queue.now), default=None)


def folder(base: str) -> str:
    return f"dibs/{base}"


def _branch(queue: Queue, build: int) -> str:
    if queue.policy.config.candidates == "branch":
        # A push's path filters compare with the branch's last tip, so no branch is used twice.
        return f"{folder(queue.branch)}/build-{build}"
    taken = {running.branch for running in queue.running}
    slots = (f"{folder(queue.branch)}/slot-{number}" for number in count(1))
    return next(slot for slot in slots if slot not in taken)
