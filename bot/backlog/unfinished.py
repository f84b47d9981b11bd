"""The work that an agent already has."""

from bot.claims import store as claim_store
from bot.claims.model import Claim
from bot.claims.workload import is_parked
from bot.gates import store as gate_store
from bot.people import Agent
from bot.queue import history
from bot.store import jobs
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.threads import store as thread_store
from bot.threads.model import Pull, Thread


async def ejection(db: Queries, repository: int, agent: Agent) -> tuple[Thread, Pull, str] | None:
    """Its oldest ejected pull request that waits for no gate, and the reason."""
    own = await thread_store.open_pulls_of(db, repository, agent) if agent.name else []
    # One with no name of its own is the agent's by the claim that it inherited.
    heirs = [c.agent.pull for c in await claim_store.of_agent(db, repository, agent) if c.lent_by]
    pulls = await thread_store.many(db, repository, filter(None, heirs)) if heirs else {}
    pulls |= {thread.number: thread for thread in own}
    reasons = await history.ejections(db, repository, pulls) if pulls else {}
    for number, reason in sorted(reasons.items()):
        thread = pulls[number]
        if thread.pull and not await is_parked(db, repository, thread):
            return thread, thread.pull, reason
    return None


async def task(db: Queries, repository: int, agent: Agent) -> Claim | None:
    """Its oldest open task that has no pull request and no gate."""
    for claim in await claim_store.of_agent(db, repository, agent):
        if claim.held and claim.resource.is_task and not claim.agent.pull:
            name, number = claim.resource.name, claim.resource.thread
            thread = await thread_store.get(db, repository, number) if number else None
            if not (
                (thread and (thread.pull or not thread.is_open))
                or await gate_store.blocking(db, repository, [name])
                or name in await jobs.unfinished(db, repository, Kind.CLOSE_OUT)
            ):
                return claim
    return None
