"""One turn of a branch's queue: catch up with GitHub, then do as the planner says."""

import asyncio
from datetime import datetime

from bot.github.errors import Rejected
from bot.queue import base, candidates, eligibility, landing, planner, results, store, wording
from bot.queue.model import Build, Entry, Member
from bot.queue.planner import model as planning
from bot.queue.working import Queue
from bot.repo import Repo


async def take_turn(repo: Repo, branch: str) -> datetime | None:
    """Returns when the queue needs its next turn, if no event gives it one sooner."""
    queue = await Queue.load(repo, branch)
    await landing.recover(queue)
    if queue.state.merging:
        return queue.state.merging.at + landing.ANSWER_OVERDUE
    for build in [build for build in queue.builds if build.state == "starting"]:
        await candidates.cancel(queue, build)
    branches = await base.follow(queue)
    await eligibility.review(queue, [entry for entry in queue.entries.values() if entry.hints])
    _follow_config(queue)
    await results.collect(queue)
    while await _step(queue):
        pass
    await _report(queue)
    times = [
        await candidates.sweep(queue, branches),
        *(build.look_at for build in queue.running),
        *(entry.progress.rest.until for entry in queue.entries.values() if entry.progress.rest),
    ]
    return min((time for time in times if time), default=None)


def _follow_config(queue: Queue) -> None:
    """New settings may be just what a stalled entry was waiting for."""
    if queue.state.config != queue.policy.config:
        queue.state.config = queue.policy.config
        for entry in queue.entries.values():
            entry.progress.rest = None
        for build in queue.running:
            build.outdated |= build.no_ci


async def _step(queue: Queue) -> bool:
    """Carry out one plan. Returns whether it calls for another."""
    plan = await asyncio.to_thread(planner.plan, await _situation(queue))
    if plan.land is not None:
        await landing.land(queue, queue.build(plan.land))
        return True
    for ejection in plan.eject:
        failures = [queue.build(id) for id in ejection.builds]
        await queue.eject(
            queue.entries[ejection.pull], wording.broke_builds(queue.branch, failures)
        )
    for id in plan.cancel:
        await candidates.cancel(queue, queue.build(id))
    for ids in plan.start:
        if not await _start(queue, [queue.entries[id] for id in ids]):
            return True
    return bool(plan.eject)


async def _situation(queue: Queue) -> planning.Situation:
    for entry in queue.entries.values():
        if entry.progress.rest and entry.progress.rest.until <= queue.now:
            entry.progress.rest = None
    queue.builds = [b for b in queue.builds if b.state == "running" or queue.members(b)]
    gated, halted = await eligibility.gated(queue), await _halted(queue)
    buildable = [
        entry
        for entry in (queue.entries.values() if not halted else ())
        if entry.id not in gated
        and not entry.progress.rest
        and (entry.progress.checks_running or not entry.progress.waiting_for)
    ]
    return planning.Situation(
        now=queue.now.timestamp(),
        slots=queue.policy.config.slots,
        pulls=tuple(
            planning.Pull(
                entry.id,
                entry.queued_at.timestamp(),
                may_land=not entry.progress.waiting_for,
                conflicts=frozenset(entry.progress.conflicts),
            )
            for entry in buildable
        ),
        builds=tuple(_as_planned(queue, build) for build in queue.builds),
    )


def _as_planned(queue: Queue, build: Build) -> planning.Build:
    return planning.Build(
        build.id,
        tuple(member.entry for member in build.members),
        build.started_at.timestamp(),
        landable=queue.is_landable(build),
        ended_at=build.ended_at.timestamp() if build.ended_at else None,
        passed=build.state == "passed" if build.ended_at else None,
    )


async def _halted(queue: Queue) -> str | None:
    if queue.repo.config_unusable:
        return "The config has an error."
    if not queue.policy.config.enabled:
        return "The queue is switched off in the config."
    paused = await store.pause_reason(queue.repo.db, queue.repo.id, queue.branch)
    return wording.paused(paused) if paused else queue.policy.obstacle


async def _start(queue: Queue, entries: list[Entry]) -> bool:
    """Returns False if the planner should think again."""
    build = await candidates.prepare(queue, [Member(e.id, e.number, e.head) for e in entries])
    if isinstance(build, candidates.Misfit):
        notice = wording.conflicts_with_base(queue.branch, build.paths)
        await queue.eject(queue.entries[build.member.entry], notice)
        return False
    if build.no_ci and queue.policy.config.allow_no_ci:
        queue.builds.append(build)
        await results.end(queue, build, None)
        return False
    build.look_at = results.first_look(queue, build)
    try:
        await candidates.launch(queue, build)
    except Rejected as refusal:
        await results.void(queue, build, wording.launch_refused(build.branch, refusal.message))
        return False
    return True


async def _report(queue: Queue) -> None:
    gated, halted = await eligibility.gated(queue), await _halted(queue)
    async with queue.change() as change:
        for entry in queue.entries.values():
            builds = [build for build in queue.running if entry in queue.members(build)]
            status = wording.status(entry, builds, gated.get(entry.id), halted)
            if status != entry.progress.status:
                entry.progress.status = status
                change.show([entry.number])
