import re
import shlex
from collections.abc import Iterable

from bot import tasks
from bot.claims.model import Claim, Resource
from bot.commands.results import PathOverlap
from bot.durations import describe_duration
from bot.markdown import code, moment, pulls, series
from bot.people import Agent
from bot.refusal import Refused


def subject(claim: Claim) -> str:
    return series(map(code, claim.paths)) if claim.resource.kind == "paths" else _it(claim.resource)


def _it(resource: Resource) -> str:
    match resource.kind:
        case "task":
            return tasks.mention(resource.name)
        case "branch":
            return f"the branch {code(resource.name)}"
        case "slot":
            return f"the merge slot for {code(resource.name)}"
    return code(resource.name)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]


def _extent(claim: Claim) -> str:
    kind = claim.resource.kind
    paths = f", with {series(map(code, claim.paths))}" if claim.paths and kind != "paths" else ""
    return paths + (f", on {code(claim.branch)}" if claim.branch and kind != "branch" else "")


def held(claim: Claim) -> str:
    return _sentence(f"{subject(claim)} is claimed by {claim.agent}, since {moment(claim.since)}.")


def free(resource: Resource) -> str:
    return _sentence(f"{_it(resource)} is free.")


def granted(claim: Claim) -> str:
    return (
        f"Claimed {subject(claim)} for {claim.agent}{_extent(claim)}. "
        f"The lease is for {describe_duration(claim.ttl)}."
    )


def already_yours(claim: Claim) -> str:
    since = moment(claim.since)
    return _sentence(f"{subject(claim)} is already yours, since {since}{_extent(claim)}.")


def renewed(claims: list[Claim]) -> str:
    each = (f"{subject(claim)} for {describe_duration(claim.ttl)}" for claim in claims)
    return f"Renewed {series(each)}." if claims else "You hold nothing."


def in_line(holder: Claim, place: int) -> str:
    return f"{held(holder)} You are number {place} in line."


def expired(claim: Claim) -> str:
    return f"Your claim on {subject(claim)} has expired."


def restored(claim: Claim) -> str:
    return f"Your claim on {subject(claim)} had expired. Nobody took it, so it is yours again."


def lost(claim: Claim, holder: Claim) -> str:
    return f"{expired(claim)} {held(holder)} Stop working on it, or agree with them."


def overlap(found: PathOverlap) -> str:
    theirs = series(map(code, found.theirs), limit=3) or "files there, as an outside contributor"
    yours = series(map(code, found.yours), limit=3)
    return f"**Overlap** on {yours}: {found.agent} is working on {theirs}."


def overlapping(overlaps: list[PathOverlap]) -> Refused:
    return Refused(
        " ".join(map(overlap, overlaps[:10])),
        "Nothing was claimed: choose other paths, or leave out `--strict`.",
    )


def branch_taken(holder: Claim) -> Refused:
    return Refused(
        f"{code(holder.branch)} is in use. {held(holder)}", "Use another branch.", holder.lease
    )


def done(task: Resource) -> Refused:
    return Refused(f"The pull request for {_it(task)} has merged.", "Nothing is left to do.")


def finish_first(agent: Agent, unfinished: list[int]) -> Refused:
    return Refused(
        f"{agent} has yet to finish {pulls(unfinished)}.",
        "Queue, gate or close that before taking new work.",
    )


def queue_is_busy(branch: str, queued: list[int]) -> Refused:
    return Refused(
        f"The queue is landing {pulls(queued)} on {code(branch)}, so the merge slot is shut.",
        "Queue your pull request too, or wait until the queue is empty.",
    )


def slot_is_held(holder: Claim) -> Refused:
    return Refused(
        f"{held(holder)} The queue cannot run meanwhile.",
        "Try again once they have merged, or after `/dibs slot release`.",
        holder.lease,
    )


def contested_in_queue(pull: int, holder: Claim) -> Refused:
    return Refused(f"#{pull} is contested: {held(holder)}", _how_to_get(holder), holder.lease)


def _how_to_get(holder: Claim) -> str:
    return (
        "It can be queued once it has the claim: when the holder lets go, when their lease runs "
        f"out, or after {code(f'/dibs {forced_release(holder)}')}."
    )


def forced_release(claim: Claim) -> str:
    """The command that ends it, quoted for a shell."""
    name = claim.resource.name
    words = {
        "task": ["release", name],
        "name": ["release", "--component", name],
        "branch": ["release", "--branch", name],
        "slot": ["slot", "release", name],
        "paths": ["release", *(word for path in claim.paths for word in ("--path", path))],
    }
    return shlex.join([*words[claim.resource.kind], "--force"])


def shown_elsewhere(claim: Claim) -> Refused:
    where = f" It shows on #{claim.thread}." if claim.thread else ""
    return Refused(already_yours(claim) + where, "Release it first to move it here.")


def taken(holder: Claim) -> Refused:
    opening = "Get" if holder.resource.kind == "slot" else "Pick other work, or get"
    return Refused(held(holder), f"{opening} in line with `--wait`.", holder.lease)


def one_line_at_a_time(holder: Claim) -> Refused:
    return Refused(held(holder), "`--wait` waits for one thing: claim that alone.", holder.lease)


def contested(holder: Claim) -> str:
    return (
        f"**Contested.** {held(holder)} This pull request is in line. {_how_to_get(holder)} "
        "Agree with them who carries on, or close this one."
    )


def handed_on(claim: Claim) -> str:
    return f"**Claimed.** The holder let go of {subject(claim)}, so it is now yours."


def nothing_to_wait_for(resource: Resource) -> str:
    return (
        f"**No longer in line.** {_it(resource)} has been closed out. "
        "Check whether this pull request is still needed."
    )


def finished(task: Resource) -> str:
    return f"The work on {_it(task)} ended while you waited for it."


def ejected(pull: int, reason: str) -> Refused:
    """The queue's reason ends with the next step."""
    why = re.sub(r"^\*\*[^*]+\*\* ", "", reason)
    return Refused(f"#{pull} was ejected from the queue.", why or "Queue it again.")


def released(claims: Iterable[Claim]) -> str:
    return f"Released {series(subject(claim) for claim in claims)}."


def paths_released(claims: list[Claim]) -> str:
    patterns = series(code(pattern) for claim in claims for pattern in claim.paths)
    return f"Released {patterns}." if claims else "You have claimed none of those paths."


def not_yours(claim: Claim) -> Refused:
    return Refused(
        f"{held(claim)} Only its holder can release it.",
        "If they have gone, add `--force`; they will be told.",
        claim.lease,
    )


def not_yours_to_renew(claim: Claim) -> Refused:
    return Refused(held(claim), "Only its holder can renew it.", claim.lease)


def taken_away(claim: Claim, by: str) -> str:
    return (
        f"**Released.** {code(by)} ended the claim of {claim.agent} on {subject(claim)}. "
        "`/dibs claim` takes it again, if it is still free."
    )


def status(thread: int, claims: list[Claim], holders: list[Claim]) -> list[str]:
    """The status comment's lines. `holders` hold what this thread waits for."""
    lines = []
    for agent in dict.fromkeys(claim.agent for claim in claims if claim.held):
        own = [claim for claim in claims if claim.held and claim.agent == agent]
        others = [subject(claim) for claim in own if claim.resource.thread != thread]
        paths = [path for c in own if c.resource.kind != "paths" for path in c.paths]
        who = agent if agent.pull != thread else Agent(agent.login, agent.name)
        lines.append(
            f"**Claimed** by {who} since {moment(min(claim.since for claim in own))}"
            + (f", for {series(others)}." if others else ".")
            + (f" Paths: {series(map(code, paths))}." if paths else "")
            + " `/dibs release` frees it."
        )
    if waiters := [
        claim for claim in claims if not claim.held and claim.thread not in (None, thread)
    ]:
        lines.append(f"**In line:** {series(str(claim.agent) for claim in waiters)}.")
    return lines + [f"**Contested.** {held(holder)}" for holder in holders]


def listing(claims: list[Claim]) -> list[str]:
    return [
        f"- {held(claim)[:-1]}{_extent(claim)}."
        if claim.held
        else f"- {claim.agent} waits for {subject(claim)}."
        for claim in claims
    ]
