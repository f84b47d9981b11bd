"""Idle slots build the pull requests whose own checks are still running."""

from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build, Members


def is_head_start(evidence: Evidence, build: Build) -> bool:
    pulls = set(evidence.unlanded(build))
    return build.landable and evidence.pulls.keys() >= pulls and not evidence.ready >= pulls


def choose(evidence: Evidence, ahead: list[int]) -> Members | None:
    """One build for those that have had none, on top of the pull requests that will land first."""
    tried = {
        pull
        for build in evidence.situation.builds
        if build.passed is False or is_head_start(evidence, build)
        for pull in build.members
    }
    members = list(ahead)
    for id in evidence.in_landing_order(list(evidence.pulls.keys() - evidence.ready - tried)):
        conflicts = evidence.pulls[id].conflicts
        if not any(it in conflicts or id in evidence.pulls[it].conflicts for it in members):
            members.append(id)
    return evidence.in_landing_order(members) if len(members) > len(ahead) else None
