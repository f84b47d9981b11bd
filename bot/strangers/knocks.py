"""The line of those who are not known to be members, and the acts that are parked meanwhile."""

from collections.abc import Iterable, Sequence
from enum import IntEnum

from msgspec import Struct

from bot.change import Change
from bot.store.database import Queries
from bot.store.jobs import Kind
from bot.strangers import members, parked
from bot.threads import store as thread_store
from bot.threads.model import Act

MOST_AT_ONCE = 100


class Errand(IntEnum):
    """The most pressing first."""

    PULL = 0  # A pull request has changed.
    COMMENT = 1
    ISSUE = 2


class Knock(Struct, frozen=True):
    thread: int
    login: str
    errand: Errand
    id: int = 0


async def hear(change: Change, acts: Sequence[Act], *, from_timeline: bool = False) -> bool:
    """Keep the members' acts, and park the others. True if any of the first awaits an answer."""
    db, repository = change.db, change.repository
    done = await thread_store.known_acts(db, repository, acts) if acts else set()
    acts = [act for act in acts if act.id not in done]
    if not acts:
        return False
    logins = {act.login for act in acts}
    outside = logins - await members.among(db, repository, logins)
    await thread_store.record_acts(
        db, repository, acts, from_timeline=from_timeline, parking=outside
    )
    await add(
        change, (Knock(a.thread, a.login, Errand.COMMENT) for a in acts if a.login in outside)
    )
    return logins != outside


async def add(change: Change, knocks: Iterable[Knock]) -> None:
    """One that is repeated keeps its place. A change to the thread outweighs a comment on it."""
    if distinct := list(set(knocks)):
        await change.db.run(
            """INSERT INTO knocks (repository, thread, login, errand, at)
               SELECT $1, *, $3
               FROM jsonb_to_recordset($2) AS (thread integer, login text, errand smallint)
               ON CONFLICT (repository, thread, login) DO UPDATE SET id = DEFAULT,
                   errand = coalesce(nullif(excluded.errand, $4), knocks.errand)""",
            *(change.repository, distinct, change.now, Errand.COMMENT),
        )
        change.request(Kind.STRANGERS)


async def first(db: Queries, repository: int, errands: Iterable[Errand]) -> Knock | None:
    """Whoever has the fewest waiting goes first, so that one account's flood delays only itself."""
    return await db.first(
        Knock,
        """SELECT * FROM knocks WHERE repository = $1 AND errand = ANY ($2)
           ORDER BY errand, count(*) OVER (PARTITION BY login), at, id LIMIT 1""",
        repository,
        list(errands),
    )


async def on(db: Queries, repository: int, thread: int) -> list[Knock]:
    sql = "SELECT * FROM knocks WHERE repository = $1 AND thread = $2 ORDER BY at, id LIMIT $3"
    return await db.all(Knock, sql, repository, thread, MOST_AT_ONCE)


async def of_members(db: Queries, repository: int) -> list[Knock]:
    sql = "SELECT * FROM knocks JOIN members USING (repository, login) WHERE repository = $1"
    return await db.all(Knock, sql, repository)


async def bots(db: Queries, repository: int) -> list[str]:
    sql = "SELECT DISTINCT login FROM knocks WHERE repository = $1 AND login LIKE '%[bot]'"
    return await db.column(str, sql, repository)


async def repositories_with_any(db: Queries, installation: int) -> list[int]:
    sql = """SELECT id FROM repositories WHERE installation_id = $1
             AND EXISTS (SELECT FROM knocks WHERE repository = repositories.id)"""
    return await db.column(int, sql, installation)


async def remove(db: Queries, repository: int, knock: Knock) -> None:
    """Unless it has been repeated since it was read."""
    sql = "DELETE FROM knocks WHERE (repository, thread, login, id) = ($1, $2, $3, $4)"
    await db.run(sql, repository, knock.thread, knock.login, knock.id)


async def drop_comments(change: Change) -> None:
    sql = "DELETE FROM knocks WHERE repository = $1 AND errand = $2"
    await change.db.run(sql, change.repository, Errand.COMMENT)
    await parked.drop_all(change.db, change.repository)
