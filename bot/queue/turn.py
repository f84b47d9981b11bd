"""One turn of a branch's queue: catch up with GitHub, then do as the planner says."""

import asyncio
from datetime import UTC, datetime

from bot import takeover
from bot.github.errors import Rejected
from bot.queue import (
    base,
    candidates,
    eligibility,
    fit,
    holds,
    landing,
    planner,
    report,
    results,
    shortcut,
    strict,
    wording,
)
from bot.queue.model import Build, Entry
from bot.queue.planner.model import Ejection, Plan, Situation
from bot.queue.situation import situation
from bot.queue.working import Queue
from bot.repo import Repo


async def take_turn(repo: Repo, branch: str) -> datetime | None:
    """Returns when the queue needs its next turn, if no event gives it one sooner."""
    try:
        return await _turn(await Queue.load(repo, branch))
    except takeover.Overtaken:
        return repo.now


async def _turn(queue: Queue) -> datetime | None:
    await landing.recover(queue)
    if queue.state.merging:
        return queue.state.merging.at + takeover.SETTLED_AFTER
    branches = await _catch_up(queue)
    while True:
        held = await holds.read(queue)
        buildable = [entry for entry in queue.entries.values() if held.allow(entry)]
        if queue.is_strict:
            buildable = await strict.next_in_line(queue, buildable)
        build = queue.half_landed or await shortcut.proven_build(queue, buildable)
        if build is None:
            seen = situation(queue, shortcut.worth_building(buildable))
            plan = await _plan(queue, seen)
            build = queue.build(plan.land) if plan.land is not None else None
        if build:
            await landing.land(queue, build)
            return queue.now  # Landing takes a while, so look at everything afresh.
        if await _carry_out(queue, plan):
            break
    await report.publish(queue, held, situation(queue, buildable), plan)
    times = [
        await candidates.sweep(queue, branches),
        datetime.fromtimestamp(plan.wake_at, UTC) if plan.wake_at else None,
        *queue.timers,
    ]
    return min(filter(None, times), default=None)


async def _catch_up(queue: Queue) -> list[str]:
    """Returns the candidate branches that are on GitHub."""
    for build in [build for build in queue.builds if build.state == "starting"]:
        queue.state.sweep_at = queue.now + candidates.PUSH_TAKES
        await candidates.cancel(queue, build)
    _follow_config(queue)
    branches = await base.follow(queue)
    await eligibility.review_hinted(queue)
    await results.collect(queue)
    if queue.entries and not queue.half_landed:
        await fit.follow_base(queue)
        await fit.heed_forecasts(queue)
    return branches


def _follow_config(queue: Queue) -> None:
    """New settings may be just what a stalled entry was waiting for."""
    if queue.state.config != queue.policy.config:
        queue.state.config, queue.state.push_refused = queue.policy.config, False
        for entry in queue.entries.values():
            entry.progress.rest = None
        for build in [build for build in queue.running if build.no_ci]:
            build.outdated = True


async def _plan(queue: Queue, seen: Situation) -> Plan:
    plan = await asyncio.to_thread(planner.plan, seen)
    red = queue.build(plan.red_base).failure if plan.red_base is not None else None
    if (
        plan.land is not None
        or plan.eject
        or plan.cancel
        or plan.start
        or (red and not queue.state.red)
    ):
        async with queue.change() as change:
            change.log("queue.planned", branch=queue.branch, situation=seen, plan=plan)
            if red and not queue.state.red and queue.entries:
                first = min(queue.entries.values(), key=lambda entry: entry.rank)
                change.say(first.number, wording.red_base(queue.branch, red))
            queue.state.memory, queue.state.red = plan.memory, red
    queue.state.memory, queue.state.red = plan.memory, red
    return plan


async def _carry_out(queue: Queue, plan: Plan) -> bool:
    """Returns False if the planner has to be asked again."""
    for ejection in plan.eject:
        await queue.eject(queue.entries[ejection.pull], _explain(queue, ejection))
    for build in map(queue.build, plan.cancel):
        if build.members or not queue.state.stranded or build.outdated:
            await candidates.cancel(queue, build)
    queue.forget_the_past()
    batches = [[queue.entries[id] for id in ids] for ids in plan.start]
    testing_base = any(not build.members and not build.outdated for build in queue.running)
    if queue.state.stranded and not testing_base:
        batches = [[], *filter(None, batches)]
    for batch in batches:
        has_room = len(queue.running) < queue.policy.config.slots
        if has_room and (batch or not queue.base_is_resting) and not await _start(queue, batch):
            return False
    return not plan.eject


def _explain(queue: Queue, ejection: Ejection) -> str:
    known = [entry.member for entry in queue.entries.values()]
    known += [landed.member for landed in queue.state.landed]
    return wording.broke_builds(
        queue.entries[ejection.pull],
        [queue.build(id) for id in ejection.builds],
        [member.number for member in known if member.entry in ejection.clashes_with],
    )


async def _start(queue: Queue, batch: list[Entry]) -> bool:
    """Returns False if that did not go as the planner meant it to."""
    build = await candidates.prepare(queue, [entry.member for entry in batch])
    if not isinstance(build, Build):
        await fit.keep_apart(queue, build, batch)
        return False
    if build.no_ci and queue.policy.config.allow_no_ci:
        queue.builds.append(build)
        await results.end(queue, build, None)
        return False
    build.look_at = results.first_look(queue, build)
    try:
        await candidates.launch(queue, build)
    except Rejected as refusal:
        await results.void(queue, build, wording.launch_refused(build, refusal.message))
        return False
    return True
