from collections.abc import Iterable

from bot.change import Change
from bot.gates.model import Condition, Gate, Reading
from bot.store.database import Queries


async def add(
    change: Change, condition: Condition, blocks: list[str], reading: Reading, reason: str, by: str
) -> Gate:
    [gate] = await change.db.all(
        Gate,
        """INSERT INTO gates (repository, id, kind, target, blocks, state, detail, reason,
                              created_by, created_at)
           SELECT $1, coalesce(max(id), 0) + 1, $2, $3, $4, $5, $6, $7, $8, $9
           FROM gates WHERE repository = $1 RETURNING *""",
        change.repository,
        condition.kind,
        condition.target,
        blocks,
        reading.state,
        reading.detail,
        reason,
        by,
        change.now,
    )
    return gate


async def get(db: Queries, repository: int, id: int) -> Gate | None:
    return await db.first(
        Gate, "SELECT * FROM gates WHERE repository = $1 AND id = $2", repository, id
    )


async def listed(db: Queries, repository: int, *, with_open: bool = False) -> list[Gate]:
    return await db.all(
        Gate,
        "SELECT * FROM gates WHERE repository = $1 AND (state <> 'open' OR $2) ORDER BY id",
        repository,
        with_open,
    )


async def blocking(db: Queries, repository: int, tasks: Iterable[str]) -> list[Gate]:
    return await db.all(
        Gate,
        """SELECT * FROM gates WHERE repository = $1 AND state <> 'open' AND blocks && $2
           ORDER BY id""",
        repository,
        list(tasks),
    )


async def watching(db: Queries, repository: int, condition: Condition) -> list[Gate]:
    return await db.all(
        Gate,
        """SELECT * FROM gates
           WHERE repository = $1 AND kind = $2 AND target = $3 AND state <> 'open' ORDER BY id""",
        repository,
        condition.kind,
        condition.target,
    )


async def unannounced(db: Queries, repository: int) -> list[Condition]:
    """The conditions that can change without any thread being updated."""
    return await db.all(
        Condition,
        """SELECT DISTINCT kind, target FROM gates
           WHERE repository = $1 AND state <> 'open' AND kind = 'gh:run'""",
        repository,
    )


async def move(change: Change, gates: list[Gate], reading: Reading) -> None:
    await change.db.run(
        "UPDATE gates SET state = $3, detail = $4 WHERE repository = $1 AND id = ANY ($2)",
        change.repository,
        [gate.id for gate in gates],
        reading.state,
        reading.detail,
    )
