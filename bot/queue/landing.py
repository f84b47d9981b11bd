"""Landing a passed build, so that the base comes to rest only on a tree that passed CI."""

from datetime import timedelta

from bot.github import pulls
from bot.github.errors import RateLimited, Rejected, Unavailable
from bot.github.pacing import Urgency
from bot.queue import base, candidates, eligibility, store, wording
from bot.queue.model import Build, Member, Merging
from bot.queue.working import Queue

# GitHub cuts a request off after 10 seconds, but may still be working on it.
ANSWER_OVERDUE = timedelta(seconds=30)
# Right after a merge, GitHub refuses the next one until it has worked out that it is clean.
RETRY_PAUSES = (timedelta(seconds=1), timedelta(seconds=2), timedelta(seconds=4))


async def land(queue: Queue, build: Build) -> None:
    """Land what is left of the build, or change the queue so that it will not be chosen again."""
    await eligibility.review(queue, queue.members(build))
    await queue.forget_withdrawn()
    gated = await eligibility.gated(queue)
    members = build.remaining
    if not queue.is_landable(build) or any(
        entry.progress.waiting_for or entry.id in gated for entry in queue.members(build)
    ):
        return
    tips = await candidates.assemble(queue, members)
    if isinstance(tips, candidates.Misfit) or tips[-1].tree != build.tree:
        build.outdated = True
        await queue.save()
        return
    await queue.repo.github.client.reserve(len(members), Urgency.LANDING)
    for member, expected in zip(members, tips, strict=True):
        if not await _merge(queue, build, member, expected.tree):
            return


async def recover(queue: Queue) -> None:
    """Find out what became of a merge that got no answer. Asking again could land it twice."""
    merging = queue.state.merging
    if merging is None:
        return
    git, number = queue.repo.git, merging.member.number
    tip = (await git.remote_branches(queue.branch)).get(queue.branch, merging.onto)
    standing = (await pulls.standings(queue.repo.github, [number])).get(number)
    added = await git.first_parents(tip, merging.onto)
    landed = next((commit.sha for commit in added if commit.tree == merging.tree), None)
    if landed and standing and standing.state == "open":
        await pulls.edit(queue.repo.github, number, state="closed")
        await _record(queue, merging, landed, wording.landed_but_open(landed))
    elif landed or (standing and standing.state == "merged"):
        await _record(queue, merging, landed or tip)
    elif queue.now >= merging.at + ANSWER_OVERDUE:
        queue.state.merging = None
        await queue.save()


async def _merge(queue: Queue, build: Build, member: Member, tree: str) -> bool:
    for pause in (*RETRY_PAUSES, None):
        # `sha` pins the head, but nothing pins the base: look at it last, and at the tree after.
        onto = queue.tip
        await base.follow(queue)
        if queue.tip != onto or member.entry not in queue.entries:
            return False
        queue.state.merging = merging = Merging(build.id, member, onto, tree, queue.now)
        await queue.save()
        try:
            sha = await pulls.merge(
                queue.repo.github, member.number, member.head, queue.policy.method
            )
        except (Rejected, RateLimited) as refusal:
            queue.state.merging = None
            await queue.save()
            if isinstance(refusal, RateLimited) or refusal.status == 401:
                raise
            if refusal.status == 405 and pause:
                await queue.repo.app.clock.sleep_until(queue.now + pause)
                continue
            await _refused(queue, member, refusal)
            return False
        await _record(queue, merging, sha)
        break
    return not build.outdated


async def _refused(queue: Queue, member: Member, refusal: Rejected) -> None:
    if "base branch was modified" in refusal.message.lower():
        raise Unavailable(refusal.message)
    await eligibility.review(queue, [queue.entries[member.entry]])
    entry = queue.entries.get(member.entry)
    if entry and not entry.progress.waiting_for:  # Otherwise its new standing explains it.
        await queue.eject(entry, wording.merge_refused(refusal.message))


async def _record(queue: Queue, merging: Merging, sha: str, notice: str | None = None) -> None:
    member = merging.member
    as_tested = await queue.repo.git.tree(sha) == merging.tree
    for build in queue.builds:
        if member in build.members and as_tested:
            build.landed.add(member.entry)
        else:
            build.outdated = True
    await base.move_to(queue, sha)
    async with queue.change() as change:
        queue.state.merging = None
        if entry := queue.entries.get(member.entry):
            await queue.remove(change, entry, "queue.landed", notice)
        if not as_tested:
            reason = wording.other_tree(member.number, sha)
            await store.set_pause(change, queue.branch, reason)
            change.say(member.number, wording.paused(reason))
