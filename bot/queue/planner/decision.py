"""One decision: land if something passed, eject if someone is guilty, and else choose builds."""

from zlib import crc32

from msgspec.structs import replace

from bot.queue.planner import base, blame, head_start, learning
from bot.queue.planner.beliefs import Beliefs
from bot.queue.planner.evidence import Evidence
from bot.queue.planner.forecast import Stakes
from bot.queue.planner.model import Build, Members, Plan, Situation
from bot.queue.planner.schedule import Schedule
from bot.queue.planner.search import Search
from bot.queue.planner.slots import Slots


def plan(situation: Situation) -> Plan:
    situation = replace(situation, memory=learning.observe(situation))
    evidence = Evidence(situation)
    red = base.red(evidence)
    if not situation.pulls:
        cancel = tuple(build.id for build in evidence.running)
        memory = base.excuse(situation.memory) if red else situation.memory
        return Plan(cancel=cancel, red_base=base.confirmed(evidence), memory=memory)
    passes = [build for build in evidence.passes if evidence.can_land(build)]
    passed = max(passes, key=lambda build: len(evidence.unlanded(build)), default=None)
    if passed:
        return _land(evidence, passed)
    if red:
        return base.while_red(evidence)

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


def _choose(beliefs: Beliefs, verdicts: blame.Blame) -> tuple[list[Build], list[Members]]:
    """The builds to keep and to start.

    Any landing shows that the base is green, so a verdict that waits for that gets only spare
    slots. A base that is in doubt has first call on them, and head starts last.
    """
    evidence = beliefs.evidence
    slots = Slots(evidence)
    if base.in_doubt(evidence):
        slots.want(())

    ahead: list[int] = []
    if hopefuls := evidence.ready.difference(verdicts.awaiting_base):
        runs = [beliefs.run(b) for b in evidence.running if _is_contender(evidence, b, hopefuls)]
        chosen = Schedule(Search(Stakes(beliefs, hopefuls), verdicts.on_trial), runs, slots.spare)
        chosen.improve()
        kept = {run.id for run in chosen.runs}
        slots.keep += [build for build in evidence.running if build.id in kept]
        slots.start += [
            evidence.in_landing_order(beliefs.named(r.members)) for r in chosen.runs if r.id is None
        ]
        likely = [run for run in chosen.runs if run.can_land and run.passes.mean() > 0.5]
        ahead = max((beliefs.named(run.members) for run in likely), key=len, default=[])

    if verdicts.awaiting_base:
        slots.want(())
    for pull in verdicts.beside_base:
        slots.want((pull,))
    early = [build for build in evidence.running if head_start.is_head_start(evidence, build)]
    slots.keep += early[: slots.spare]
    if members := head_start.choose(evidence, ahead):
        slots.want(members)
    return slots.keep, slots.start


def _is_contender(evidence: Evidence, build: Build, hopefuls: set[int]) -> bool:
    """Whether it could still land one of the hopefuls, or say something about one."""
    return not (
        hopefuls.isdisjoint(build.members)
        or build in evidence.doomed
        or head_start.is_head_start(evidence, build)
    )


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
