"""Landing a passed build, so that the base comes to rest only on a tree that passed CI."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from http import HTTPStatus

from bot import takeover
from bot.github import pulls
from bot.github.errors import RateLimited, Rejected, Unavailable
from bot.github.git import Commit
from bot.github.pacing import Urgency
from bot.queue import base, candidates, eligibility, store, wording
from bot.queue.model import Build, Landed, Member, Merging
from bot.queue.working import Queue

# Right after a merge, GitHub refuses the next one until it has worked out that it is clean.
RETRY_PAUSES = (timedelta(seconds=1), timedelta(seconds=2), timedelta(seconds=4))
# A larger batch cannot be promised its writes in advance, and waits for them as it goes.
MOST_RESERVED = 100


async def land(queue: Queue, build: Build) -> None:
    """Land what is left of the build, or change the queue so that it will not be chosen again.

    If GitHub fails or makes us wait in mid-batch, this raises, and the next turn carries on.
    """
    steps = await _route(queue, build) if await _may_land(queue, build) else []
    if steps and queue.fast_forwards:
        await _fast_forward(queue, build, steps[-1][1])
    elif steps:
        await queue.repo.github.client.reserve(min(len(steps), MOST_RESERVED), Urgency.LANDING)
        for member, expected in steps:
            if not await _merge(queue, build, member, expected.tree) or build.outdated:
                break
    if queue.state.half_landed:
        await _strand(queue, build)


async def _may_land(queue: Queue, build: Build) -> bool:
    await eligibility.review(queue, queue.members(build))
    await queue.forget_withdrawn()
    gated, members = await eligibility.gated(queue), queue.members(build)
    return (
        queue.is_landable(build)
        and not any(entry.progress.waiting_for or entry.id in gated for entry in members)
        and bool(build.branch or members[0].progress.proven)  # Its checks may have run again.
    )


async def _route(queue: Queue, build: Build) -> list[tuple[Member, Commit]]:
    """Each merge with the tip that it makes. Unless they end as tested, the build is outdated."""
    orders = [build.remaining]
    if not queue.fast_forwards:
        # A refusal does no harm while nothing has landed, so the likeliest are tried first.
        orders.insert(
            0, sorted(orders[0], key=lambda m: not queue.entries[m.entry].progress.blocked)
        )
    if not queue.is_strict or await _is_up_to_date(queue, build.remaining):
        for order in dict.fromkeys(map(tuple, orders)):
            tips = await candidates.assemble(queue, order, "Merge pull request #{}")
            if not isinstance(tips, candidates.Misfit) and tips[-1].tree == build.tree:
                return list(zip(order, tips, strict=True))
    build.outdated = True
    await queue.save()
    return []


async def _is_up_to_date(queue: Queue, members: list[Member]) -> bool:
    return len(members) == 1 and await queue.repo.git.contains(members[0].head, queue.tip)


async def _merge(queue: Queue, build: Build, member: Member, tree: str) -> bool:
    pauses = list(RETRY_PAUSES)
    # `sha` pins the head, but nothing pins the base: look at it last, and at the tree after.
    while await base.is_unmoved(queue):
        try:
            async with _asking(
                queue, Merging(build.id, (member,), queue.tip, tree, queue.now)
            ) as merging:
                sha = await pulls.merge(queue.repo.github, member.number, member.head, queue.method)
        except Rejected as refusal:
            if refusal.status != HTTPStatus.METHOD_NOT_ALLOWED or not pauses:
                await _refused(queue, member, refusal)
                break
            await queue.repo.app.clock.sleep_until(queue.now + pauses.pop(0))
        else:
            await _record(queue, merging, sha)
            return True
    return False


async def _fast_forward(queue: Queue, build: Build, tip: Commit) -> None:
    merging = Merging(build.id, tuple(build.remaining), queue.tip, tip.tree, queue.now, pushed=True)
    try:
        async with _asking(queue, merging):
            await queue.repo.git.push({queue.branch: tip.sha}, expecting={queue.branch: queue.tip})
    except Rejected as refusal:
        if await base.is_unmoved(queue):
            async with queue.change() as change:
                queue.state.push_refused = True
                notice = wording.push_refused(queue.branch, refusal.message)
                change.say(merging.members[0].number, notice)
    else:
        await _record(queue, merging, tip.sha)


@asynccontextmanager
async def _asking(queue: Queue, merging: Merging) -> AsyncIterator[Merging]:
    """Note the attempt first. The note goes only when it is known what happened."""
    queue.state.merging = merging
    await queue.save()
    try:
        with takeover.promptly(merging.at):
            yield merging
    except (Rejected, RateLimited):
        queue.state.merging = None
        await queue.save()
        raise


async def _refused(queue: Queue, member: Member, refusal: Rejected) -> None:
    if "base branch was modified" in refusal.message.lower():
        raise Unavailable(refusal.message)
    was_strict = queue.is_strict
    await eligibility.review(queue, [queue.entries[member.entry]])
    entry = queue.entries.get(member.entry)
    if entry and not entry.progress.waiting_for and queue.is_strict == was_strict:
        await queue.eject(entry, wording.merge_refused(refusal.message))


async def _strand(queue: Queue, build: Build) -> None:
    """The batch broke off, and the base holds only a part of what was tested."""
    tree = await queue.repo.git.tree(queue.tip)
    async with queue.change() as change:
        queue.state.half_landed = None
        if all(other.tree != tree for other in queue.builds if other.state == "passed"):
            queue.state.stranded = number = build.remaining[0].number
            queue.state.untested_since = queue.now
            change.log("queue.untested", branch=queue.branch, tip=queue.tip)
            change.say(number, wording.stranded(queue.branch, queue.tip))


async def recover(queue: Queue) -> None:
    """Find out what became of a merge that got no answer. Asking again could land it twice."""
    merging = queue.state.merging
    if merging is None:
        return
    git, number = queue.repo.git, merging.members[-1].number
    standing = (await pulls.standings(queue.repo.github, [number])).get(number)
    tip = (await git.remote_branches(queue.branch)).get(queue.branch, merging.onto)
    added = await git.first_parents(tip, merging.onto)
    landed = next((commit.sha for commit in added if _is_outcome(commit, merging)), None)
    if (landed and merging.pushed) or (standing and standing.state == "merged"):
        await _record(queue, merging, landed or tip)
    elif queue.now < merging.at + takeover.SETTLED_AFTER:
        return
    elif landed:
        await pulls.edit(queue.repo.github, number, state="closed")
        await _record(queue, merging, landed, wording.landed_but_open(landed))
    else:
        queue.state.merging = None
        await queue.save()


def _is_outcome(commit: Commit, merging: Merging) -> bool:
    """If the base moved at that moment the tree differs, but a merge still names what it merged."""
    member, subject = merging.members[-1], commit.message.partition("\n")[0]
    named = member.head in commit.parents[1:] or subject.endswith(f"(#{member.number})")
    return named or commit.tree == merging.tree


async def _record(queue: Queue, merging: Merging, sha: str, notice: str | None = None) -> None:
    state, entries = queue.state, {member.entry for member in merging.members}
    as_tested = await queue.repo.git.tree(sha) == merging.tree
    for build in queue.builds:
        if as_tested and set(merging.members) <= set(build.members):
            build.landed |= entries
        else:
            build.outdated = True
    await base.move_to(queue, sha)
    async with queue.change() as change:
        state.merging = state.red = state.stranded = None
        state.half_landed = (
            merging.build if as_tested and queue.build(merging.build).remaining else None
        )
        state.untested_since = None if as_tested else queue.now
        for member in merging.members:
            state.landed.append(Landed(member, queue.now))
            change.log("queue.landed", pull=member.number, entry=member.entry, sha=sha)
            queue.entries.pop(member.entry, None)
            await store.remove_pull(change, member.number)
        if notice:
            change.say(member.number, notice)
        if not as_tested:
            reason = wording.other_tree(member.number, sha)
            await store.set_pause(change, queue.branch, reason)
            change.say(member.number, wording.paused(reason))
