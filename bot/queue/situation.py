"""The live queue in the planner's terms."""

from datetime import datetime

from bot.queue import fit
from bot.queue.model import Build, Entry
from bot.queue.planner import model as planning
from bot.queue.working import Queue

# After this many builds that came to nothing, it is built alone, in case it is the cause.
VOIDS_BEFORE_ISOLATION = 2


def situation(queue: Queue, buildable: list[Entry]) -> planning.Situation:
    state, neighbours = queue.state, fit.neighbours(buildable)
    ids = frozenset(entry.id for entry in buildable)
    return planning.Situation(
        now=queue.now.timestamp(),
        slots=queue.policy.config.slots,
        pulls=tuple(_pull(entry, ids, neighbours[entry.id]) for entry in buildable),
        builds=tuple(_build(queue, build) for build in queue.builds if build.branch),
        landed=tuple(planning.Landing(it.member.entry, it.at.timestamp()) for it in state.landed),
        untested_since=_seconds(state.untested_since),
        memory=state.memory,
    )


def _pull(entry: Entry, everyone: frozenset[int], neighbours: set[int]) -> planning.Pull:
    progress = entry.progress
    isolated = progress.void_builds >= VOIDS_BEFORE_ISOLATION
    return planning.Pull(
        entry.id,
        entry.queued_at.timestamp(),
        priority=entry.priority,
        may_land=not progress.waiting_for,
        conflicts=everyone - {entry.id} if isolated else everyone & progress.conflicts,
        neighbours=frozenset(neighbours),
        lines=progress.fit.lines if progress.fit else None,
        behind=progress.fit.behind if progress.fit else None,
    )


def _build(queue: Queue, build: Build) -> planning.Build:
    return planning.Build(
        build.id,
        tuple(member.entry for member in build.members),
        build.started_at.timestamp(),
        landable=queue.is_landable(build),
        ended_at=_seconds(build.ended_at),
        passed=build.state == "passed" if build.ended_at else None,
    )


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
