"""Allocating branches, and remembering whose each one is."""

import re
from itertools import count
from unicodedata import normalize

from msgspec import Struct

from bot.change import Change
from bot.people import Agent
from bot.store.database import Queries

FOLDER = "agent"
_WORDS_IN_NAME, _LONGEST_SLUG = 4, 40


class Branch(Struct, frozen=True):
    name: str
    agent: Agent
    task: str | None


def name_for(task: str, title: str) -> str:
    """Such as `agent/412-fix-auth`."""
    plain = normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall("[a-z0-9]+", plain)[:_WORDS_IN_NAME])[:_LONGEST_SLUG]
    return f"{FOLDER}/{task.replace('.', '-')}-{slug}".rstrip("-")


async def claimed_for(db: Queries, repository: int, name: str) -> Branch | None:
    sql = "SELECT * FROM branches WHERE repository = $1 AND name = $2"
    return await db.first(Branch, sql, repository, name)


async def allocate(change: Change, agent: Agent, task: str, title: str) -> str:
    """An agent that comes back to a task gets its branch again, and never another agent's."""
    stem = name_for(task, title)
    for attempt in count(1):
        name = stem if attempt == 1 else f"{stem}-{attempt}"
        known = await claimed_for(change.db, change.repository, name)
        if known is None or (known.agent.is_same(agent) and known.task == task):
            break
    return name


async def remember(change: Change, branch: Branch) -> None:
    await change.db.run(
        """INSERT INTO branches VALUES ($1, $2, $3, $4)
           ON CONFLICT (repository, name) DO UPDATE SET agent = $3, task = $4""",
        change.repository,
        branch.name,
        branch.agent,
        branch.task,
    )


async def retire(change: Change, name: str) -> None:
    """It has merged, so whatever is pushed there later is other work."""
    sql = "UPDATE branches SET task = NULL WHERE repository = $1 AND name = $2"
    await change.db.run(sql, change.repository, name)
