"""A match, as people and agents may be shown it."""

from collections.abc import Sequence
from typing import Literal

from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.commands.results import Likeness
from bot.overlaps.index import Match
from bot.people import Agent
from bot.store.database import Queries
from bot.threads import store as thread_store
from bot.threads.model import Thread


async def of(db: Queries, repository: int, matches: Sequence[Match]) -> list[Likeness]:
    """Agents read these, so a stranger's title and name stay out, and so does any issue's title."""
    if not matches:
        return []
    threads = await thread_store.many(db, repository, (int(match.key) for match in matches))
    claims = await claim_store.on(db, repository, (Resource.of_task(m.key) for m in matches))
    holders = {claim.resource.thread: claim.agent for claim in claims if claim.held}
    shown = []
    for match in matches:
        thread = threads[int(match.key)]
        pull = thread.pull
        outside = bool(pull and pull.stranger)
        # A fork's author can still edit it once it has merged, when nobody asks who they are.
        quotable = pull is not None and not outside and (thread.is_open or not pull.fork)
        if pull:
            holder = Agent(thread.author, pull.agent_name if quotable else "")
        elif thread.number in holders:
            holder = holders[thread.number]
        else:
            continue
        shown.append(
            Likeness(
                number=thread.number,
                state=_state(thread),
                title=thread.title if quotable else None,
                holder=holder,
                outside=outside,
                flagged=match.flagged,
                score=match.score,
                keywords=match.keywords,
                files=match.files,
                tasks=match.tasks,
                lines=match.lines,
            )
        )
    return shown


def _state(thread: Thread) -> Literal["claimed", "draft", "open", "merged", "closed"]:
    if thread.pull is None:
        return "claimed"
    return "draft" if thread.is_open and thread.pull.draft else thread.state
