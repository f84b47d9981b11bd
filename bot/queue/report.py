"""Each entry's line in its status comment."""

import asyncio
from datetime import UTC, datetime, timedelta

from bot.queue import planner, strict, wording
from bot.queue.holds import Holds
from bot.queue.model import Build, Entry, Status
from bot.queue.planner.model import Plan, Situation
from bot.queue.working import Queue

# Builds come and go faster than GitHub's write budget would let a comment follow them.
STALE_AFTER = timedelta(minutes=30)


async def publish(queue: Queue, holds: Holds, situation: Situation, plan: Plan) -> None:
    line = sorted(queue.entries.values(), key=lambda entry: entry.rank)
    estimates: dict[int, float] = {}
    changed = []
    for place, entry in enumerate(line, start=1):
        builds = [build for build in queue.running if entry.member in build.members]
        obstacle = _obstacle(queue, holds, entry, builds)
        suspect = entry.id in plan.suspects
        gist = obstacle or f"moving at priority {entry.priority}"
        if _is_due(queue, entry.progress.status, gist, builds):
            if obstacle:
                text = wording.held_up(entry, obstacle)
            else:
                estimates = estimates or await asyncio.to_thread(planner.estimate, situation)
                estimate = estimates.get(entry.id)
                text = wording.moving(
                    entry,
                    wording.place(place, len(line), queue.now),
                    builds,
                    datetime.fromtimestamp(estimate, UTC) if estimate else None,
                    suspect=suspect,
                )
            if queue.is_strict:
                text += f" {wording.strict(queue.branch)}"
            entry.progress.status = Status(
                text, gist, tuple(b.id for b in builds), queue.now, moving=not obstacle
            )
            changed.append(entry.number)
    async with queue.change() as change:
        change.show(changed)


def _is_due(queue: Queue, shown: Status | None, gist: str, builds: list[Build]) -> bool:
    if shown is None or shown.gist != gist:
        return True
    overtaken = builds and not any(build.id in shown.builds for build in builds)
    return bool(overtaken) and (not shown.builds or queue.now >= shown.at + STALE_AFTER)


def _obstacle(queue: Queue, holds: Holds, entry: Entry, builds: list[Build]) -> str | None:
    progress = entry.progress
    if holds.halted:
        return f"but nothing is landing. {holds.halted}"
    if waiting_for := holds.gates.get(entry.id) or progress.waiting_for:
        return f"and waiting for {waiting_for}."
    if progress.rest:
        return f"but stalled. {progress.rest.reason}"
    if queue.state.red:
        return f"but held up. {wording.red_base(queue.branch, queue.state.red)}"
    if queue.is_strict and progress.fork and strict.is_behind(entry):
        return "and waiting for its author to bring it up to date."
    return wording.NO_CI if any(build.no_ci for build in builds) else None
