from collections.abc import Iterable

from bot import tasks
from bot.claims.model import Claim, Resource
from bot.markdown import code, moment, series
from bot.people import Agent
from bot.refusal import Refused


def subject(resource: Resource) -> str:
    return tasks.mention(resource.name) if resource.is_task else code(resource.name)


def held(claim: Claim) -> str:
    return f"{subject(claim.resource)} is claimed by {claim.agent}, since {moment(claim.since)}."


def granted(claim: Claim) -> str:
    return f"Claimed {subject(claim.resource)} for {claim.agent}."


def already_yours(claim: Claim) -> str:
    return f"{subject(claim.resource)} is already yours, since {moment(claim.since)}."


def shown_elsewhere(claim: Claim) -> Refused:
    where = f" It shows on #{claim.thread}." if claim.thread else ""
    return Refused(already_yours(claim) + where, "Release it first to move it here.")


def taken(holder: Claim) -> Refused:
    return Refused(held(holder), "Pick other work, or ask the holder to `/dibs release` it.")


def contested(holder: Claim) -> str:
    return (
        f"**Contested.** {held(holder)} This pull request is in line, and gets the claim if the "
        "holder lets go. Agree with them who carries on, or close this one."
    )


def handed_on(claim: Claim) -> str:
    return f"**Claimed.** The holder let go of {subject(claim.resource)}, so it is now yours."


def nothing_to_wait_for(resource: Resource) -> str:
    return (
        f"**No longer in line.** {subject(resource)} has been closed out. "
        "Check whether this pull request is still needed."
    )


def released(claims: Iterable[Claim]) -> str:
    return f"Released {series(subject(claim.resource) for claim in claims)}."


def not_yours(claim: Claim) -> Refused:
    return Refused(
        f"{held(claim)} Only its holder can release it.",
        "If they have gone, add `--force`; they will be told.",
    )


def taken_away(claim: Claim, by: str) -> str:
    return (
        f"**Released.** {code(by)} ended the claim of {claim.agent} on {subject(claim.resource)}. "
        "`/dibs claim` takes it again, if it is still free."
    )


def status(thread: int, claims: list[Claim], holders: list[Claim]) -> list[str]:
    """The status comment's lines. `holders` hold what this thread waits for."""
    lines = []
    for agent in dict.fromkeys(claim.agent for claim in claims if claim.held):
        own = [claim for claim in claims if claim.held and claim.agent == agent]
        others = [subject(claim.resource) for claim in own if claim.resource.thread != thread]
        who = agent if agent.pull != thread else Agent(agent.login, agent.name)
        lines.append(
            f"**Claimed** by {who} since {moment(min(claim.since for claim in own))}"
            + (f", for {series(others)}." if others else ".")
            + " `/dibs release` frees it."
        )
    if waiters := [claim for claim in claims if not claim.held and claim.thread != thread]:
        lines.append(f"**In line:** {series(str(claim.agent) for claim in waiters)}.")
    return lines + [f"**In line.** {held(holder)}" for holder in holders]


def listing(claims: list[Claim]) -> list[str]:
    return [
        f"- {held(claim)}"
        if claim.held
        else f"- {claim.agent} waits for {subject(claim.resource)}."
        for claim in claims
    ]
