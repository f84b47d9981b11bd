"""What Dibs has put on each thread, and what it has still to post there."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from bot.github.own_checks import Report
from bot.store.database import Queries
from bot.takeover import Overtaken

UNKNOWN = ""  # As the text of a status comment, it differs from any that is wanted.


class CheckRun(Struct, frozen=True):
    id: int | None  # None: sent, but not confirmed.
    report: Report


class Display(Struct):
    repository: int
    thread: int
    revision: int
    version: int
    settles_at: datetime | None
    labels: list[str]
    comment_id: int | None
    comment: str | None
    check_run: CheckRun | None


class Notice(Struct, frozen=True):
    id: int
    text: str
    marker: str | None


async def next_stale(
    db: Queries, repository: int, now: datetime, besides: list[int]
) -> Display | None:
    """News comes before upkeep, and last come those with a write that has yet to settle.

    A thread waits while requests on it are still being answered.
    """
    return await db.first(
        Display,
        """SELECT * FROM displays WHERE repository = $1 AND stale_since IS NOT NULL
           AND thread <> ALL ($2) AND (held_until IS NULL OR held_until <= $3)
           AND thread NOT IN (SELECT thread FROM acts WHERE repository = $1 AND NOT done)
           ORDER BY greatest(settles_at, $3),
                    thread NOT IN (SELECT thread FROM notices WHERE repository = $1),
                    stale_since, thread
           LIMIT 1""",
        repository,
        besides,
        now,
    )


async def hold(db: Queries, repository: int, thread: int, until: datetime) -> None:
    """Write nothing on the thread until it is released, or until then."""
    await db.run(
        """INSERT INTO displays (repository, thread, held_until) VALUES ($1, $2, $3)
           ON CONFLICT (repository, thread) DO UPDATE SET held_until = $3""",
        repository,
        thread,
        until,
    )


async def release(db: Queries, repository: int, thread: int) -> bool:
    """False if it was not held."""
    sql = """UPDATE displays SET held_until = NULL
             WHERE repository = $1 AND thread = $2 AND held_until IS NOT NULL RETURNING true"""
    return bool(await db.value(sql, repository, thread))


async def save(db: Queries, display: Display) -> None:
    if not await db.value(
        """UPDATE displays
           SET (version, settles_at, comment_id, comment, check_run) = ($3 + 1, $4, $5, $6, $7)
           WHERE (repository, thread, version) = ($1, $2, $3::bigint) RETURNING true""",
        display.repository,
        display.thread,
        display.version,
        display.settles_at,
        display.comment_id,
        display.comment,
        display.check_run,
    ):
        raise Overtaken
    display.version += 1


async def doubt_comment(db: Queries, repository: int, thread: int, comment: int) -> list[int]:
    """Someone edited or deleted this comment. Returns its thread, if it is the status comment."""
    return await db.column(
        int,
        """UPDATE displays SET comment = $4, version = version + 1
           WHERE (repository, thread, comment_id) = ($1, $2, $3) RETURNING thread""",
        repository,
        thread,
        comment,
        UNKNOWN,
    )


async def set_stale_since(db: Queries, display: Display, since: datetime | None) -> None:
    """Unless the thread has changed again since this display was read."""
    await db.run(
        """UPDATE displays SET stale_since = $5, version = version + 1
           WHERE (repository, thread, revision, version) = ($1, $2, $3, $4)""",
        display.repository,
        display.thread,
        display.revision,
        display.version,
        since,
    )


async def adopt_labels(db: Queries, repository: int, thread: int, labels: Iterable[str]) -> None:
    """A `claim:` label that Dibs put on, or that was put on as a request, is Dibs's to take off."""
    await db.run(
        """INSERT INTO displays (repository, thread, labels) VALUES ($1, $2, $3)
           ON CONFLICT (repository, thread) DO UPDATE
           SET labels = ARRAY(SELECT DISTINCT unnest(displays.labels || $3))""",
        repository,
        thread,
        [label.lower() for label in labels],
    )


async def open_threads(db: Queries, repository: int) -> list[int]:
    return await db.column(
        int,
        """SELECT thread FROM displays JOIN threads USING (repository)
           WHERE repository = $1 AND number = thread AND state = 'open' AND comment IS NOT NULL""",
        repository,
    )


async def notices(db: Queries, display: Display) -> list[Notice]:
    return await db.all(
        Notice,
        "SELECT * FROM notices WHERE repository = $1 AND thread = $2 ORDER BY id",
        display.repository,
        display.thread,
    )


async def mark_notices(db: Queries, display: Display, marked: list[Notice], marker: str) -> None:
    """Unless another worker has taken over, whose marker must stand."""
    await db.run(
        """UPDATE notices SET marker = $2 FROM displays WHERE id = ANY ($1) AND version = $3
           AND (displays.repository, displays.thread) = (notices.repository, notices.thread)""",
        [notice.id for notice in marked],
        marker,
        display.version,
    )


async def drop_notices(db: Queries, dropped: list[Notice]) -> None:
    await db.run("DELETE FROM notices WHERE id = ANY ($1)", [notice.id for notice in dropped])
