from collections.abc import Iterable
from datetime import datetime

from bot.change import Change
from bot.gates.model import Aim, Condition, Gate, Reading, Terms
from bot.store.database import Queries

_SHUT = "repository = $1 AND state <> 'open'"
_TIMED = f"{_SHUT} AND NOT escalated"
# Some task of the gate is not closed, or an open pull request still names one.
_BLOCKS_WORK = """(
    EXISTS (SELECT FROM unnest(blocks) AS task WHERE (
        SELECT state FROM threads
        WHERE repository = $1 AND number = substring(task FROM '^[0-9]{1,9}$')::integer
    ) IN ('closed', 'merged') IS NOT TRUE)
    OR blocks && ARRAY(
        SELECT jsonb_array_elements_text(pull -> 'tasks') FROM threads
        WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL))"""


async def add(change: Change, aim: Aim, terms: Terms) -> Gate:
    [gate] = await change.db.all(
        Gate,
        """INSERT INTO gates (repository, id, condition, target, state, detail, blocks, reason,
                              created_by, created_at, by, timeout_at)
           SELECT $1, coalesce(max(id), 0) + 1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11
           FROM gates WHERE repository = $1 RETURNING *""",
        change.repository,
        *_columns(aim),
        terms.blocks,
        terms.reason,
        terms.created_by,
        change.now,
        terms.by,
        change.now + terms.timeout if terms.timeout else None,
    )
    return gate


async def aim_at(change: Change, gate: Gate, aim: Aim) -> Gate:
    [aimed] = await change.db.all(
        Gate,
        """UPDATE gates SET (condition, target, state, detail) = ($3, $4, $5, $6)
           WHERE repository = $1 AND id = $2 RETURNING *""",
        change.repository,
        gate.id,
        *_columns(aim),
    )
    return aimed


def _columns(aim: Aim) -> tuple[object, ...]:
    return aim.condition, aim.target, aim.reading.state, aim.reading.detail


async def move(change: Change, gates: Iterable[Gate], reading: Reading) -> None:
    await _update(change, gates, "state = $3, detail = $4", reading.state, reading.detail)


async def escalate(change: Change, gates: Iterable[Gate]) -> None:
    await _update(change, gates, "escalated = true")


async def remove(change: Change, gate: Gate) -> None:
    await _update(change, [gate], "state = 'open', removed = true")


async def _update(change: Change, gates: Iterable[Gate], settings: str, *values: object) -> None:
    sql = f"UPDATE gates SET {settings} WHERE repository = $1 AND id = ANY ($2)"
    await change.db.run(sql, change.repository, [gate.id for gate in gates], *values)


async def get(db: Queries, repository: int, id: int | None) -> Gate | None:
    return next(iter(await _where(db, "repository = $1 AND id = $2", repository, id)), None)


async def listed(db: Queries, repository: int, *, with_open: bool = False) -> list[Gate]:
    """The gates that are blocking work, or all."""
    which = "repository = $1" if with_open else f"{_SHUT} AND {_BLOCKS_WORK}"
    return await _where(db, which, repository)


async def blocking(db: Queries, repository: int, tasks: Iterable[str]) -> list[Gate]:
    return await _where(db, f"{_SHUT} AND blocks && $2", repository, list(tasks))


async def commanded(db: Queries, repository: int, tasks: Iterable[str]) -> list[Gate]:
    """The gates, open ones too, that a command put on all of these tasks."""
    which = """repository = $1 AND blocks @> $2 AND id NOT IN (
        SELECT gate FROM dependencies WHERE repository = $1 AND gate IS NOT NULL)"""
    return await _where(db, which, repository, list(tasks))


async def watching(db: Queries, repository: int, condition: Condition) -> list[Gate]:
    return await _where(db, f"{_SHUT} AND condition = $2", repository, condition)


async def timed_out(db: Queries, repository: int, now: datetime) -> list[Gate]:
    return await _where(db, f"{_TIMED} AND timeout_at <= $2", repository, now)


async def _where(db: Queries, which: str, *arguments: object) -> list[Gate]:
    sql = f"SELECT * FROM gates WHERE {which} AND NOT removed ORDER BY id"
    return await db.all(Gate, sql, *arguments)


async def next_timeout(db: Queries, repository: int) -> datetime | None:
    sql = f"SELECT min(timeout_at) FROM gates WHERE {_TIMED}"
    moment: datetime | None = await db.value(sql, repository)
    return moment


async def watchers(db: Queries, condition: Condition) -> list[int]:
    """The repositories that have a gate waiting for it."""
    sql = "SELECT DISTINCT repository FROM gates WHERE condition = $1 AND state <> 'open'"
    return await db.column(int, sql, condition)


async def on_run(db: Queries, repository: int, run: Condition, workflow: int) -> list[Condition]:
    """The conditions that wait for this run, or for any of its workflow."""
    sql = f"""SELECT DISTINCT condition FROM gates
              WHERE {_SHUT} AND (condition = $2 OR (condition ->> 3)::bigint = $3)"""
    return await db.column(Condition, sql, repository, run, workflow)
