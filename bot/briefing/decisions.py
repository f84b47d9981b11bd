"""Keeping decisions, and finding those that bear on a task."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate, islice, takewhile

from msgspec.structs import astuple, replace

from bot import globs
from bot.change import Change
from bot.commands.results import Decision, DecisionState
from bot.overlaps.keywords import keywords, stem
from bot.store.database import Queries

MAX_PATHS = 20
MAX_TERMS = 80
_LEAD = 200  # The characters that count as its title, and so are sure of a place among its terms.
_LONGEST_TERM = 200
_PER_TERM = 100  # The newest that share it. A term with more says little.


def terms(text: str, paths: Iterable[str] = ()) -> list[str]:
    """Its words' stems, and each folder down to where its paths turn wild."""
    found = [stem(word) for word in keywords(text[:_LEAD], text[_LEAD:])]
    for path in islice(paths, MAX_PATHS):
        names = takewhile(globs.is_plain, path.split("/"))
        found += accumulate(f"/{name}" for name in names)
    return [term for term in dict.fromkeys(found) if len(term) < _LONGEST_TERM][:MAX_TERMS]


async def get(db: Queries, repository: int, id: int) -> Decision | None:
    sql = "SELECT * FROM decisions WHERE repository = $1 AND id = $2"
    return await db.first(Decision, sql, repository, id)


async def add(change: Change, new: Decision, source: str | None) -> Decision:
    """One that stands already is not kept twice."""
    db, repository = change.db, change.repository
    if same := await db.first(
        Decision,
        """SELECT * FROM decisions WHERE repository = $1 AND md5(text) = md5($2) AND author = $3
           AND state = $4 AND source IS NOT DISTINCT FROM $5""",
        *(repository, new.text, new.author, new.state, source),
    ):
        return same
    id = await db.value(
        """INSERT INTO decisions
           SELECT $1, coalesce(max(id), 0) + 1, $2, $3, $4, $5, $6, $7, $8, $9, $5
           FROM decisions WHERE repository = $1 RETURNING id""",
        repository,
        *astuple(new)[1:],
        source,
    )
    await _index(change, added := replace(new, id=id))
    change.log(f"decision.{new.state}", decision=id, agent=new.author)
    return added


async def move(
    change: Change, old: Decision, state: DecisionState, by: str | None, heir: int | None = None
) -> Decision:
    await change.db.run(
        """WITH unindexed AS (DELETE FROM decision_terms WHERE (repository, decision) = ($1, $2))
           UPDATE decisions SET state = $3, superseded_by = $4 WHERE (repository, id) = ($1, $2)""",
        *(change.repository, old.id, state, heir),
    )
    await _index(change, moved := replace(old, state=state, superseded_by=heir))
    change.log(f"decision.{state}", decision=old.id, by=by)
    return moved


async def _index(change: Change, decision: Decision) -> None:
    if decision.state == "kept":
        await change.db.run(
            "INSERT INTO decision_terms SELECT $1, unnest($2::text[]), $3",
            *(change.repository, terms(decision.text, decision.paths), decision.id),
        )


async def standing_from(db: Queries, repository: int, source: str) -> list[Decision]:
    return await db.all(
        Decision,
        """SELECT * FROM decisions WHERE repository = $1 AND source = $2
           AND state IN ('kept', 'candidate') ORDER BY id""",
        repository,
        source,
    )


async def newest(
    db: Queries, repository: int, states: Sequence[DecisionState], limit: int
) -> list[Decision]:
    sql = "SELECT * FROM decisions WHERE repository = $1 AND state = ANY ($2) ORDER BY id DESC"
    return await db.all(Decision, f"{sql} LIMIT $3", repository, states, limit)


async def count_kept(db: Queries, repository: int) -> int:
    sql = "SELECT count(*) FROM decisions WHERE repository = $1 AND state = 'kept'"
    return int(await db.value(sql, repository))


async def relevant(db: Queries, repository: int, wanted: list[str], limit: int) -> list[Decision]:
    """By the rarity of the terms that they share, and then the newest."""
    return await db.all(
        Decision,
        f"""WITH shared AS (
                SELECT decision,
                    ln({2 * _PER_TERM}::float / count(*) OVER (PARTITION BY term)) AS rarity
                FROM unnest($2::text[]) AS wanted (term), LATERAL (
                    SELECT decision FROM decision_terms WHERE repository = $1 AND term = wanted.term
                    ORDER BY decision DESC LIMIT {_PER_TERM}) AS users),
            best AS (
                SELECT decision, sum(rarity) AS score FROM shared
                GROUP BY decision ORDER BY score DESC, decision DESC LIMIT $3)
            SELECT decisions.* FROM best JOIN decisions ON (repository, id) = ($1, decision)
            ORDER BY score DESC, id DESC""",
        repository,
        wanted,
        limit,
    )


async def to_recheck(db: Queries, repository: int, now: datetime, count: int) -> set[str]:
    """The source comments that were seen longest ago. They go to the back of the line."""
    sources = await db.column(
        str,
        """UPDATE decisions SET checked_at = $2 WHERE repository = $1 AND id IN (
               SELECT id FROM decisions WHERE repository = $1 AND state IN ('kept', 'candidate')
               AND source LIKE 'comment %' ORDER BY checked_at LIMIT $3)
           RETURNING source""",
        *(repository, now, count),
    )
    return set(sources)
