from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from bot.backlog.model import Task
from bot.change import Change
from bot.store import jobs
from bot.store.database import Queries
from bot.store.jobs import Kind

Obstacle = Literal["filtered", "taken", "pull", "done", "assigned", "gated", "blocked", "untrusted"]

_FIELDS = ", ".join(Task.__struct_fields__)
_VALUES = ", ".join(f"${place + 2}" for place in range(len(Task.__struct_fields__)))
_TRUSTED = "EXISTS (SELECT FROM jsonb_array_elements(endorsements) AS logins WHERE logins <@ $2)"
_BLOCKED = """blockers <> '{}' AND EXISTS (
    SELECT FROM unnest(blockers) AS blocker WHERE (
        SELECT state <> 'open' AND seen_at >= read_at FROM threads
        WHERE repository = $1 AND number = blocker) IS NOT true)"""
# What keeps an issue from being offered, or null.
_OBSTACLE = f"""CASE
    WHEN NOT labels @> $5 OR labels && $6 THEN 'filtered'
    WHEN 'task:' || number IN (SELECT resource FROM claims WHERE repository = $1) THEN 'taken'
    WHEN number::text IN (
        SELECT jsonb_array_elements_text(pull -> 'tasks') FROM threads
        WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL
        AND pull -> 'stranger' = 'false') THEN 'pull'
    WHEN done OR number::text = ANY ($7) THEN 'done'
    WHEN assignees <> '{{}}' AND $4 <> ALL (assignees) THEN 'assigned'
    WHEN number::text IN (
        SELECT unnest(blocks) FROM gates WHERE repository = $1 AND state <> 'open') THEN 'gated'
    WHEN {_BLOCKED} THEN 'blocked'
    WHEN $3 AND NOT {_TRUSTED} THEN 'untrusted'
END"""


class Wish(Struct, frozen=True):
    """What a caller can be offered. Logins and labels are in lower case."""

    trusted: tuple[str, ...]
    trusted_only: bool
    login: str
    labels: tuple[str, ...]
    without: tuple[str, ...]


async def save(change: Change, task: Task) -> None:
    await change.db.run(
        f"""INSERT INTO backlog (repository, {_FIELDS}) VALUES ($1, {_VALUES})
            ON CONFLICT (repository, number) DO UPDATE SET ({_FIELDS}) = ({_VALUES})""",
        change.repository,
        *astuple(task),
    )


async def get(db: Queries, repository: int, number: int) -> Task | None:
    sql = "SELECT * FROM backlog WHERE repository = $1 AND number = $2"
    return await db.first(Task, sql, repository, number)


async def mark_done(change: Change, numbers: Sequence[int]) -> None:
    """Each now waits only for its own closing. Reopened after that, it is new."""
    sql = "UPDATE backlog SET done = true WHERE repository = $1 AND number = ANY ($2)"
    await change.db.run(sql, change.repository, numbers)


async def remove(change: Change, number: int) -> None:
    sql = "DELETE FROM backlog WHERE repository = $1 AND number = $2"
    await change.db.run(sql, change.repository, number)


async def ready(db: Queries, repository: int, wish: Wish, limit: int) -> list[Task]:
    """By priority, then age."""
    return await db.all(
        Task,
        f"""SELECT * FROM backlog WHERE repository = $1 AND {_OBSTACLE} IS NULL
            ORDER BY priority, created_at, number LIMIT $8""",
        *await _arguments(db, repository, wish),
        limit,
    )


async def obstacles(db: Queries, repository: int, wish: Wish) -> dict[Obstacle, int]:
    """How many issues each is the first to hold back."""
    rows = await db.source.fetch(
        f"SELECT {_OBSTACLE}, count(*) FROM backlog WHERE repository = $1 GROUP BY 1",
        *await _arguments(db, repository, wish),
    )
    return {obstacle: count for obstacle, count in rows if obstacle}


async def _arguments(db: Queries, repository: int, wish: Wish) -> tuple[object, ...]:
    closing = await jobs.unfinished(db, repository, Kind.CLOSE_OUT)
    return repository, *astuple(wish), list(closing)


async def trusted_title(db: Queries, repository: int, wish: Wish, number: int | None) -> str:
    """Empty for a stranger's issue, and for a task that is no issue."""
    title = await db.value(
        f"""SELECT title FROM backlog JOIN threads USING (repository, number)
            WHERE repository = $1 AND number = $3 AND {_TRUSTED}""",
        repository,
        wish.trusted,
        number,
    )
    return str(title or "")


async def longest_blocked(db: Queries, repository: int, limit: int) -> list[int]:
    """The blocked issues that have gone longest without being read."""
    return await db.column(
        int,
        f"""SELECT number FROM backlog WHERE repository = $1 AND {_BLOCKED}
            AND NOT done ORDER BY read_at LIMIT $2""",
        repository,
        limit,
    )


async def assignees(db: Queries, repository: int, numbers: Sequence[int]) -> dict[int, set[str]]:
    sql = "SELECT number, assignees FROM backlog WHERE repository = $1 AND number = ANY ($2)"
    rows = await db.source.fetch(sql, repository, numbers)
    return {number: set(logins) for number, logins in rows}
