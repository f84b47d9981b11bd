"""The pure choice of what to build, land and eject: one pull request at a time, oldest first."""

from bot.queue.planner.model import Ejection, Plan, Situation


def plan(situation: Situation) -> Plan:
    ready = {pull.id: pull for pull in situation.pulls if pull.may_land}
    current = [b for b in situation.builds if b.landable and ready.keys() >= set(b.members)]
    stale = tuple(b.id for b in situation.builds if b.passed is None and b not in current)
    for build in current:
        if build.passed:
            return Plan(land=build.id)
        if build.passed is False:
            return Plan(eject=(Ejection(build.members[0], (build.id,)),))
    if current or not ready:
        return Plan(cancel=stale)
    oldest = min(ready.values(), key=lambda pull: (pull.queued_at, pull.id))
    return Plan(cancel=stale, start=((oldest.id,),))


def estimate(situation: Situation) -> dict[int, float]:
    """When each pull request will probably land."""
    return {}
