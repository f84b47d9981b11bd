"""The logins that were last known to have the triage role or more, and the trusted bots."""

from collections.abc import Iterable

from bot.store.database import Queries


async def among(db: Queries, repository: int, logins: Iterable[str]) -> set[str]:
    """One whose acts are parked is left out until they are let in, so that none overtakes them."""
    sql = """SELECT login FROM members WHERE repository = $1 AND login = ANY ($2)
             AND NOT EXISTS (
                 SELECT FROM acts WHERE repository = $1 AND login = members.login AND parked)"""
    return set(await db.column(str, sql, repository, list(set(logins))))


async def add(db: Queries, repository: int, logins: Iterable[str]) -> None:
    sql = "INSERT INTO members SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING"
    await db.run(sql, repository, sorted(logins))


async def remove(db: Queries, repository: int, login: str) -> None:
    await db.run("DELETE FROM members WHERE (repository, login) = ($1, $2)", repository, login)
