"""The health of the base: when to build it alone, and what to do while it is red."""

from math import inf

from msgspec.structs import replace

from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build, Members, Memory, Plan

# The rest between checks of a red base doubles from one CI run up to a limit, in seconds.
SHORTEST_REST, LONGEST_REST = 300, 3600
PULL_REST_FACTOR = 4  # A fix that flaked gets another try, but far less often than the base.
ALARM = 4  # With more failures in a row than this and two for each slot, the base is in doubt.


def checks(evidence: Evidence) -> list[Build]:
    """The builds of the present tip alone, oldest first."""
    builds = (build for build in evidence.situation.builds if build.landable and not build.members)
    return sorted(builds, key=lambda build: build.id)


def _ended_checks(evidence: Evidence) -> list[Build]:
    return [build for build in checks(evidence) if build.passed is not None]


def red(evidence: Evidence) -> Build | None:
    """The latest result of the base alone, if that is a failure."""
    ended = _ended_checks(evidence)
    return ended[-1] if ended and not ended[-1].passed else None


def confirmed(evidence: Evidence) -> int | None:
    """The failure to tell people of. On a tip that has passed, the first is most likely a flake."""
    failure = red(evidence)
    ended = _ended_checks(evidence)
    repeated = len(ended) > 1 and not ended[-2].passed
    return failure.id if failure and (repeated or unproven(evidence)) else None


def unproven(evidence: Evidence) -> bool:
    """Whether the tip came from outside, and has not passed since."""
    untested = evidence.situation.untested_since is not None
    return untested and not any(build.passed for build in checks(evidence))


def in_doubt(evidence: Evidence) -> bool:
    """Whether so much fails that the base should be checked before anyone is suspected."""
    situation = evidence.situation
    if unproven(evidence) and not any(build.landable for build in evidence.passes):
        begun = any(build.passed is None for build in checks(evidence))
        return begun or any(build.landable for build in evidence.failures)
    return situation.memory.failures_in_a_row > ALARM + 2 * situation.slots


def excuse(memory: Memory) -> Memory:
    """Holds none of the builds so far against anyone."""
    return replace(memory, excused=memory.newest_build, failures_in_a_row=0, accused=0, guilty=0)


def while_red(evidence: Evidence) -> Plan:
    """Checks the base now and then, and tries each pull request alone, in case it is a fix."""
    situation = evidence.situation
    useful = [
        build
        for build in evidence.running
        if evidence.can_land(build) or (build.landable and not build.members)
    ]
    tries: dict[Members, list[Build]] = {}
    for build in sorted(situation.builds, key=lambda build: build.id):
        if build.landable:
            tries.setdefault(tuple(evidence.unlanded(build)), []).append(build)
    # A fix is most likely to be urgent, and to be new.
    pulls = sorted(evidence.ready, key=lambda id: (-evidence.pulls[id].priority, -id))
    due = {
        members: _due(evidence, members, tries.get(members, []))
        for members in [(), *((pull,) for pull in pulls)]
    }
    start = [members for members, at in due.items() if at <= situation.now]
    return Plan(
        cancel=tuple(build.id for build in evidence.running if build not in useful),
        start=tuple(start[: max(0, situation.slots - len(useful))]),
        red_base=confirmed(evidence),
        wake_at=min((at for at in due.values() if situation.now < at < inf), default=None),
        memory=excuse(situation.memory),
    )


def _due(evidence: Evidence, members: Members, tries: list[Build]) -> float:
    """When these should next be built on a red base."""
    if any(build.ended_at is None for build in tries):
        return inf
    last_pass = max((build.id for build in tries if build.passed), default=0)
    ends = [
        build.ended_at for build in tries if build.id > last_pass and build.ended_at is not None
    ]
    if len(ends) < (1 if members else 2):  # One failure of the base may well be a flake.
        return -inf
    rest = max(SHORTEST_REST, evidence.habits.seconds)
    if members:
        return max(ends) + rest * float(PULL_REST_FACTOR) ** min(len(ends), 10)
    return max(ends) + min(rest * 2.0 ** min(len(ends) - 2, 10), max(rest, LONGEST_REST))
