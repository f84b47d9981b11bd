from collections.abc import Sequence

from msgspec import Struct

from bot.change import Change
from bot.store.database import Queries


class Rival(Struct, frozen=True):
    """An open pull request that shares a file with another on the same base."""

    number: int
    head: str


class Forecast(Struct, frozen=True):
    """Whichever of these two heads lands second will conflict."""

    pulls: tuple[int, int]  # In order.
    heads: tuple[str, str]
    paths: tuple[str, ...]

    def other(self, pull: int) -> int:
        return sum(self.pulls) - pull


async def rivals(db: Queries, repository: int, pull: int, paths: Sequence[str]) -> list[Rival]:
    """The newest first. Two strangers' pull requests are none of Dibs's business."""
    return await db.all(
        Rival,
        """SELECT other.number, other.pull ->> 'head' AS head
           FROM threads AS own, changed_files AS files, threads AS other
           WHERE (own.repository, own.number) = ($1, $2)
           AND files.repository = $1 AND files.pull <> $2 AND files.paths && $3
           AND (other.repository, other.number) = ($1, files.pull)
           AND other.pull -> 'base' = own.pull -> 'base'
           AND 'false' IN (own.pull -> 'stranger', other.pull -> 'stranger')
           ORDER BY other.number DESC""",
        repository,
        pull,
        paths,
    )


async def listed(db: Queries, repository: int, pull: int | None = None) -> list[Forecast]:
    return await db.all(
        Forecast,
        """SELECT * FROM conflicts WHERE repository = $1
           AND ($2::integer IS NULL OR $2 = ANY (pulls)) ORDER BY pulls""",
        repository,
        pull,
    )


async def save(change: Change, forecasts: Sequence[Forecast]) -> None:
    await change.db.run(
        """INSERT INTO conflicts
           SELECT $1, * FROM jsonb_to_recordset($2) AS (pulls integer[], heads text[], paths text[])
           ON CONFLICT (repository, pulls)
           DO UPDATE SET heads = excluded.heads, paths = excluded.paths""",
        change.repository,
        forecasts,
    )


async def remove(change: Change, forecasts: Sequence[Forecast]) -> None:
    await change.db.run(
        """DELETE FROM conflicts WHERE repository = $1
           AND pulls IN (SELECT pulls FROM jsonb_to_recordset($2) AS (pulls integer[]))""",
        change.repository,
        forecasts,
    )
