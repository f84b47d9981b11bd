"""Who is ejected, and on what evidence.

Belief alone is not enough, since a red base looks just like guilt. After a pull request first
fails, the base must pass without it, and it must then fail on that base with nobody else to blame.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bot.queue.planner import base
from bot.queue.planner.beliefs import Beliefs
from bot.queue.planner.evidence import Evidence
from bot.queue.planner.model import Build, Ejection

SUSPECT = 0.7  # Below this, it is quicker to clear in company than alone.
LIKELY = 0.9  # From here on, it is worth a build of the base alone to settle the matter.
GUILTY = 0.99
MOST_TRIES = 4  # Failures alone, after which it is not built again until the base has passed.
MOST_NAMED = 3  # A longer list of pull requests that it may clash with would help nobody.


@dataclass
class Blame:
    suspects: list[int] = field(default_factory=list)
    ejections: list[Ejection] = field(default_factory=list)
    on_trial: list[int] = field(default_factory=list)  # A failure alone would count against them.
    awaiting_base: list[int] = field(default_factory=list)  # Only a build of it will help.
    beside_base: list[int] = field(default_factory=list)  # Of those, worth a try while it runs.


def assign(beliefs: Beliefs) -> Blame:
    evidence, blame = beliefs.evidence, Blame()
    last_pass_at = evidence.situation.memory.last_pass_at
    for pull in evidence.accused:
        guilt = beliefs.guilt[pull]
        if guilt < SUSPECT or pull not in evidence.pulls:
            continue
        blame.suspects.append(pull)
        if pull not in evidence.ready:
            continue
        failures = [build for build in evidence.failures if pull in build.members]
        green_from = min(_green_from(evidence, failures[0]), default=None)
        own = [build for build in failures if evidence.unlanded(build) == [pull]]
        proven = guilt >= GUILTY and own and green_from is not None and own[-1].id > green_from
        if proven and last_pass_at is not None and last_pass_at >= own[-1].started_at:
            blame.ejections.append(_ejection(evidence, pull, failures, own))
        elif green_from is not None and not proven:
            blame.on_trial.append(pull)
        elif guilt >= LIKELY and not _pass_expected(beliefs, failures[0]):
            blame.awaiting_base.append(pull)
            if not proven and len(own) < MOST_TRIES and not _tried_beside_base(evidence, own):
                blame.beside_base.append(pull)
    return blame


def _tried_beside_base(evidence: Evidence, own: list[Build]) -> bool:
    running = [check for check in base.checks(evidence) if check.passed is None]
    return bool(own and running) and own[-1].id > running[0].id


def _green_from(evidence: Evidence, failure: Build) -> Iterator[int]:
    """The builds after which all stand on a base that has passed since this failure."""
    for build in base.checks(evidence):
        if build.passed and build.id > failure.id:
            yield build.id
    if evidence.situation.untested_since is None:
        for tip in evidence.situation.memory.tips:
            if tip.build > failure.id and tip.first_pull in evidence.landed:
                yield tip.after


def _pass_expected(beliefs: Beliefs, failure: Build) -> bool:
    """Whether a landing will probably show for free that the base is green."""
    evidence = beliefs.evidence
    return any(
        beliefs.chance(evidence.unlanded(build)) > 0.5
        for build in evidence.running
        if build.id > failure.id and evidence.can_land(build)
    )


def _ejection(evidence: Evidence, pull: int, failures: list[Build], own: list[Build]) -> Ejection:
    telling = sorted(failures, key=lambda build: (len(evidence.unlanded(build)), -build.id))
    passes = [evidence.tree(build) for build in evidence.passes if pull in build.members]
    rivals = evidence.tree(own[-1]).difference(*passes) if passes else set()
    for build in telling:  # Narrowed down by each failure that one of them could explain.
        rivals = rivals & evidence.tree(build) or rivals
    named = tuple(sorted(rivals)) if len(rivals) <= MOST_NAMED else ()
    return Ejection(pull, tuple(build.id for build in telling), named)
