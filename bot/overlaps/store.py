from datetime import datetime

from msgspec import Struct

from bot.change import Change
from bot.overlaps.work import Work
from bot.store.database import Queries


class Pair(Struct, frozen=True):
    earlier: int
    later: int
    current: bool


async def stored_work(change: Change, number: int) -> Work | None:
    sql = "SELECT work FROM works WHERE repository = $1 AND number = $2"
    return next(iter(await change.db.column(Work, sql, change.repository, number)), None)


async def save_work(change: Change, number: int, work: Work, merged_at: datetime | None) -> None:
    await change.db.run(
        """INSERT INTO works (repository, number, work, merged_at) VALUES ($1, $2, $3, $4)
           ON CONFLICT (repository, number) DO UPDATE SET work = $3, merged_at = $4""",
        change.repository,
        number,
        work,
        merged_at,
    )


async def mark_merged(change: Change, number: int) -> None:
    await change.db.run(
        "UPDATE works SET merged_at = $3 WHERE repository = $1 AND number = $2",
        change.repository,
        number,
        change.now,
    )


async def drop_work(change: Change, number: int) -> None:
    await change.db.run(
        "DELETE FROM works WHERE repository = $1 AND number = $2", change.repository, number
    )


async def other_works(change: Change, number: int, merged_since: datetime) -> list[Work]:
    return await change.db.column(
        Work,
        """SELECT work || jsonb_build_object('merged_at', merged_at) FROM works
           WHERE repository = $1 AND number <> $2 AND (merged_at IS NULL OR merged_at >= $3)""",
        change.repository,
        number,
        merged_since,
    )


async def pairs_with(db: Queries, repository: int, number: int) -> list[Pair]:
    return await db.all(
        Pair,
        """SELECT * FROM overlaps_found WHERE repository = $1 AND (earlier = $2 OR later = $2)
           ORDER BY earlier, later""",
        repository,
        number,
    )


async def save_pair(change: Change, pair: Pair) -> None:
    await change.db.run(
        """INSERT INTO overlaps_found (repository, earlier, later, current) VALUES ($1, $2, $3, $4)
           ON CONFLICT (repository, later, earlier) DO UPDATE SET current = $4""",
        change.repository,
        pair.earlier,
        pair.later,
        pair.current,
    )
