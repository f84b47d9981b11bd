"""An agent finishes one pull request before it begins the next."""

from bot.claims import wording
from bot.gates import store as gate_store
from bot.people import Agent
from bot.queue import store as queue_store
from bot.repo import Repo
from bot.store.database import Queries
from bot.threads import store as thread_store
from bot.threads.model import Thread


async def is_parked(db: Queries, repository: int, pull: Thread) -> bool:
    """Whether it is queued or gated, so that its agent has nothing to do for it."""
    return bool(
        await queue_store.entry(db, repository, pull.number)
        or await gate_store.blocking(db, repository, pull.tasks)
    )


async def require_free_hands(db: Queries, repo: Repo, agent: Agent, task: str | None) -> None:
    """Refuses a task that is new work, if the agent has too much unfinished."""
    pulls = await thread_store.open_pulls_of(db, repo.id, agent) if agent.name else []
    if agent.pull is None and all(task not in pull.tasks for pull in pulls):
        unfinished = [pull.number for pull in pulls if not await is_parked(db, repo.id, pull)]
        if len(unfinished) >= repo.config.claims.max_open_pulls:
            raise wording.finish_first(agent, unfinished)
