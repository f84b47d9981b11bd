"""Acts that wait for their login to be let in. Of those that are dropped, only the id is kept."""

from bot.store.database import Queries
from bot.threads.model import Act


async def logins(db: Queries, repository: int, thread: int) -> set[str]:
    sql = "SELECT DISTINCT login FROM acts WHERE repository = $1 AND thread = $2 AND parked"
    return set(await db.column(str, sql, repository, thread))


async def acts(db: Queries, repository: int, thread: int, login: str) -> list[Act]:
    sql = "SELECT * FROM acts WHERE (repository, thread, login) = ($1, $2, $3) AND parked"
    return await db.all(Act, sql, repository, thread, login)


async def settle(db: Queries, repository: int, thread: int, login: str, *, heard: bool) -> None:
    await db.run(
        """UPDATE acts SET parked = false, done = NOT $4, text = CASE WHEN $4 THEN text ELSE '' END
           WHERE (repository, thread, login) = ($1, $2, $3) AND parked""",
        *(repository, thread, login, heard),
    )


async def drop_all(db: Queries, repository: int) -> None:
    sql = "UPDATE acts SET parked = false, text = '' WHERE repository = $1 AND parked"
    await db.run(sql, repository)
