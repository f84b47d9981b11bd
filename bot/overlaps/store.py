from collections.abc import Iterable

from msgspec import Struct

from bot.change import Change
from bot.overlaps.work import Work
from bot.store.database import Queries

MERGED_KEPT = 5000  # In each repository, to show which words and files are rare.

_REVISE = "revision = nextval('work_revisions')"


class Stored(Struct, frozen=True):
    number: int
    work: Work | None  # None once it has gone.
    revision: int
    lines_of: str | None  # The head whose changed lines it has.


class Pair(Struct, frozen=True):
    earlier: int
    later: int
    current: bool
    dismissed: bool = False

    def other(self, number: int) -> int:
        return self.earlier + self.later - number


async def works(db: Queries, repository: int, numbers: Iterable[int]) -> dict[int, Stored]:
    sql = "SELECT * FROM works WHERE repository = $1 AND number = ANY ($2)"
    return {each.number: each for each in await db.all(Stored, sql, repository, list(numbers))}


async def work(db: Queries, repository: int, number: int) -> Work | None:
    stored = (await works(db, repository, [number])).get(number)
    return stored.work if stored else None


async def revised(db: Queries, repository: int, after: int, limit: int) -> list[Stored]:
    """Revisions are drawn under the repository's lock, so none turns up behind a later one."""
    sql = "SELECT * FROM works WHERE repository = $1 AND revision > $2 ORDER BY revision LIMIT $3"
    return await db.all(Stored, sql, repository, after, limit)


async def save_work(change: Change, number: int, work: Work) -> None:
    """If its files have changed, its lines count as never read."""
    await change.db.run(
        f"""INSERT INTO works (repository, number, work) VALUES ($1, $2, $3)
            ON CONFLICT (repository, number) DO UPDATE SET work = $3, {_REVISE}, lines_of =
                CASE WHEN works.work -> 'files' = $3 -> 'files' THEN works.lines_of END""",
        change.repository,
        number,
        work,
    )


async def amend_work(
    change: Change, number: int, lines_of: str | None = None, **fields: object
) -> None:
    await change.db.run(
        f"""UPDATE works SET work = work || $3, lines_of = coalesce($4, lines_of), {_REVISE}
            WHERE repository = $1 AND number = $2 AND work IS NOT NULL""",
        change.repository,
        number,
        fields,
        lines_of,
    )


async def drop_work(change: Change, number: int) -> None:
    await change.db.run(
        f"""UPDATE works SET work = NULL, lines_of = NULL, {_REVISE}
            WHERE repository = $1 AND number = $2 AND work IS NOT NULL""",
        change.repository,
        number,
    )


async def prune(db: Queries) -> None:
    """The oldest merged work. An index that still holds some is none the worse."""
    await db.run(
        """DELETE FROM works WHERE (repository, number) IN (
               SELECT repository, number FROM (
                   SELECT *, row_number() OVER (PARTITION BY repository ORDER BY number DESC) AS age
                   FROM works WHERE work ? 'merged_at') AS merged
               WHERE age > $1)""",
        MERGED_KEPT,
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
        """INSERT INTO overlaps_found VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT (repository, later, earlier) DO UPDATE SET current = $4, dismissed = $5""",
        change.repository,
        pair.earlier,
        pair.later,
        pair.current,
        pair.dismissed,
    )
