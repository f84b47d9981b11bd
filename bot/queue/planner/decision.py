"""One decision: land if something passed, eject if someone is guilty, and else choose builds."""

from zlib import crc32

from msgspec.structs import replace

from bot.queue.planner import base, blame, head_start, learning
from bot.queue.planner.beliefs import Beliefs
from bot.queue.planner.evidence import Evidence
from bot.queue.planner.forecast import Stakes
from bot.queue.planner.model import Build, Plan, Situation
from bot.queue.planner.schedule import Schedule
from bot.queue.planner.search import Search

Members = tuple[int, ...]


def plan(situation: Situation) -> Plan:
    situation = replace(situation, memory=learning.observe(situation))
    evidence = Evidence(situation)
    red = base.red(evidence)
    if not situation.pulls:
        cancel = tuple(build.id for build in evidence.running)
        memory = base.excuse(situation.memory) if red else situation.memory
        return Plan(cancel=cancel, red_base=red.id if red else None, memory=memory)
    passes = [build for build in evidence.passes if evidence.can_land(build)]
    passed = max(passes, key=lambda build: len(evidence.unlanded(build)), default=None)
    if passed:
        return _land(evidence, passed)
    if red:
        return base.while_red(evidence, red)

    beliefs = Beliefs(evidence)
    verdicts = blame.assign(beliefs)
    suspects = tuple(verdicts.suspects)
    memory = learning.after_weighing(situation.memory, [beliefs.guilt[p] for p in evidence.accused])
    if verdicts.ejections:
        memory = learning.after_ejecting(memory, [it.pull for it in verdicts.ejections])
        return Plan(eject=tuple(verdicts.ejections), suspects=suspects, memory=memory)

    if situation.memory.settled == _checksum(evidence, evidence.running, []):
        return Plan(suspects=suspects, memory=memory)
    keep, start = _choose(beliefs, verdicts)
    return Plan(
        cancel=tuple(build.id for build in evidence.running if build not in keep),
        start=tuple(start),
        suspects=suspects,
        memory=replace(memory, settled=_checksum(evidence, keep, start)),
    )


def _land(evidence: Evidence, build: Build) -> Plan:
    situation = evidence.situation
    if base.red(evidence) or base.unproven(evidence):  # This may be the fix.
        situation = replace(situation, memory=base.excuse(situation.memory))
    return Plan(land=build.id, memory=learning.after_landing(situation, build))


def _is_contender(evidence: Evidence, build: Build) -> bool:
    """Whether it could still land a pull request that is ready, or say something about one."""
    return not (
        evidence.ready.isdisjoint(build.members)
        or build in evidence.doomed
        or head_start.is_head_start(evidence, build)
    )


def _choose(beliefs: Beliefs, verdicts: blame.Blame) -> tuple[list[Build], list[Members]]:
    """The builds to keep and to start. The base has first call on slots, and head starts last."""
    evidence = beliefs.evidence
    runs = [beliefs.run(build) for build in evidence.running if _is_contender(evidence, build)]
    keep = [build for build in base.checks(evidence) if build.passed is None]
    start: list[Members] = []
    slots = evidence.situation.slots - len(keep)
    if not keep and len(runs) < slots and (verdicts.awaiting_base or base.in_doubt(evidence)):
        start.append(())
        slots -= 1

    ahead: list[int] = []
    if evidence.ready:
        on_trial = verdicts.on_trial + (verdicts.awaiting_base if keep or start else [])
        chosen = Schedule(Search(Stakes(beliefs), on_trial), runs, max(0, slots))
        chosen.improve()
        slots -= len(chosen.runs)
        kept = {run.id for run in chosen.runs}
        keep += [build for build in evidence.running if build.id in kept]
        start += [
            evidence.in_landing_order(beliefs.named(r.members)) for r in chosen.runs if r.id is None
        ]
        likely = [run for run in chosen.runs if run.can_land and run.passes.mean() > 0.5]
        ahead = max((beliefs.named(run.members) for run in likely), key=len, default=[])

    early = [build for build in evidence.running if head_start.is_head_start(evidence, build)]
    keep += early[: max(0, slots)]
    if slots > len(early) and (members := head_start.choose(evidence, ahead)):
        start.append(members)
    return keep, start


def _checksum(evidence: Evidence, keep: list[Build], start: list[Members]) -> int:
    """Of all that a choice of builds rests on but the time, so that only news can change it."""
    situation = evidence.situation
    running = sorted([*((b.members, b.landable) for b in keep), *((it, True) for it in start)])
    pulls = [
        (p.id, p.priority, p.may_land, len(p.conflicts), sum(p.conflicts)) for p in situation.pulls
    ]
    ended = [
        (b.id, b.landable)
        for b in situation.builds
        if b.passed is not None
        and (not b.members or not evidence.pulls.keys().isdisjoint(b.members))
    ]
    return crc32(repr((situation.slots, situation.untested_since, pulls, running, ended)).encode())
