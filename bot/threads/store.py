from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import astuple

from bot.people import Agent
from bot.store.database import Queries
from bot.threads.model import Act, Changing, Thread

MAX_PATH_CHARACTERS = 300_000  # Of a pull request in all. Globs are matched against every path.


async def get(db: Queries, repository: int, number: int) -> Thread | None:
    return await db.first(
        Thread, "SELECT * FROM threads WHERE repository = $1 AND number = $2", repository, number
    )


async def many(db: Queries, repository: int, numbers: Iterable[int]) -> dict[int, Thread]:
    found = await db.all(
        Thread,
        "SELECT * FROM threads WHERE repository = $1 AND number = ANY ($2)",
        repository,
        list(numbers),
    )
    return {thread.number: thread for thread in found}


async def open_pulls_for(db: Queries, repository: int, tasks: Iterable[str]) -> list[Thread]:
    return await db.all(
        Thread,
        "SELECT * FROM threads WHERE repository = $1 AND state = 'open' AND pull -> 'tasks' ?| $2",
        repository,
        list(tasks),
    )


async def open_pulls_of(db: Queries, repository: int, agent: Agent) -> list[Thread]:
    return await db.all(
        Thread,
        """SELECT * FROM threads WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL
           AND author = $2 AND pull ->> 'agent_name' = $3 ORDER BY number""",
        repository,
        agent.login,
        agent.name,
    )


async def save_files(db: Queries, repository: int, pull: int, paths: Sequence[str]) -> None:
    lengths = accumulate(map(len, paths))
    if paths := paths[: sum(total <= MAX_PATH_CHARACTERS for total in lengths)]:
        await db.run(
            """INSERT INTO changed_files VALUES ($1, $2, $3)
               ON CONFLICT (repository, pull) DO UPDATE SET paths = $3
               WHERE changed_files.paths <> $3""",
            repository,
            pull,
            paths,
        )
    else:
        sql = "DELETE FROM changed_files WHERE repository = $1 AND pull = $2"
        await db.run(sql, repository, pull)


async def with_files(db: Queries, repository: int, only: int | None = None) -> list[Changing]:
    """The open pull requests that change anything."""
    sql = """SELECT threads.*, paths FROM changed_files JOIN threads USING (repository)
             WHERE repository = $1 AND number = changed_files.pull"""
    if only is None:
        return await db.all(Changing, f"{sql} ORDER BY number", repository)
    return await db.all(Changing, f"{sql} AND number = $2", repository, only)


async def save(db: Queries, repository: int, thread: Thread) -> None:
    await db.run(
        """INSERT INTO threads
               (repository, number, state, title, author, labels, edited_at, seen_at, pull)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
           ON CONFLICT (repository, number) DO UPDATE SET
               (state, title, author, labels, edited_at, seen_at, pull)
               = ($3, $4, $5, $6, $7, $8, $9)""",
        repository,
        *astuple(thread),
    )


async def mark_seen(db: Queries, repository: int, numbers: list[int], at: datetime) -> None:
    await db.run(
        "UPDATE threads SET seen_at = $3 WHERE repository = $1 AND number = ANY ($2)",
        repository,
        numbers,
        at,
    )


async def mark_read(db: Queries, repository: int, number: int, to: datetime) -> None:
    sql = "UPDATE threads SET read_to = greatest(read_to, $3) WHERE (repository, number) = ($1, $2)"
    await db.run(sql, repository, number, to)


class ReadTo(Struct, frozen=True):
    number: int
    read_to: datetime


async def read_past(
    db: Queries, repository: int, numbers: list[int], moment: datetime
) -> list[ReadTo]:
    sql = """SELECT number, read_to FROM threads
             WHERE repository = $1 AND number = ANY ($2) AND read_to > $3"""
    return await db.all(ReadTo, sql, repository, numbers, moment)


async def known_acts(db: Queries, repository: int, acts: Iterable[Act]) -> set[str]:
    ids = [act.id for act in acts]
    sql = "SELECT id FROM acts WHERE repository = $1 AND id = ANY ($2) AND done AND NOT parked"
    return set(await db.column(str, sql, repository, ids))


async def relabel(
    db: Queries, repository: int, number: int, added: Sequence[str], removed: Sequence[str]
) -> None:
    await db.run(
        """UPDATE threads
           SET labels = ARRAY(SELECT unnest(labels || $3::text[]) EXCEPT SELECT unnest($4::text[]))
           WHERE repository = $1 AND number = $2""",
        repository,
        number,
        added,
        removed,
    )


async def record_acts(
    db: Queries,
    repository: int,
    acts: Sequence[Act],
    *,
    from_timeline: bool = False,
    parking: Iterable[str] = (),
) -> None:
    """One that is already known has no second effect. Those by the `parking` logins are parked.

    Only the timeline knows their order within a second, so only it moves those that are waiting.
    """
    if acts:
        await db.run(
            """INSERT INTO acts (repository, id, thread, kind, login, text, at, done, parked)
               SELECT $1, *, login = ANY ($4), login = ANY ($4) FROM jsonb_to_recordset($2)
                   AS (id text, thread integer, kind text, login text, text text, at timestamptz)
               ON CONFLICT (repository, id) DO UPDATE SET position = DEFAULT
               WHERE $3 AND (acts.parked OR NOT acts.done)""",
            repository,
            acts,
            from_timeline,
            list(parking),
        )


async def waiting_acts(db: Queries, repository: int, thread: int) -> list[Act]:
    return await db.all(
        Act,
        """SELECT * FROM acts WHERE repository = $1 AND thread = $2 AND NOT done
           ORDER BY at, position""",
        repository,
        thread,
    )


async def close_act(db: Queries, repository: int, act: Act) -> bool:
    """False if it had been done already."""
    return bool(
        await db.value(
            """UPDATE acts SET done = true WHERE repository = $1 AND id = $2 AND NOT done
               RETURNING true""",
            repository,
            act.id,
        )
    )


async def pull_from(db: Queries, repository: int, branch: str) -> Thread | None:
    """The latest open or merged pull request whose head is this branch of the repository."""
    return await db.first(
        Thread,
        """SELECT * FROM threads WHERE repository = $1 AND state <> 'closed' AND pull @> $2
           ORDER BY number DESC LIMIT 1""",
        repository,
        {"branch": branch, "fork": False},
    )


async def any_merged_into(db: Queries, repository: int, branch: str) -> bool:
    return bool(
        await db.value(
            "SELECT true FROM threads WHERE repository = $1 AND state = 'merged' AND pull @> $2",
            repository,
            {"base": branch},
        )
    )
