"""Reading a repository's event log. `Change.log` writes it."""

from datetime import datetime, timedelta

from msgspec import Struct

from bot import tasks
from bot.commands.results import Event
from bot.store.database import Queries

NEAR = 1000
MOST_OUT_OF_ORDER = timedelta(hours=1)  # Events bear the times of several servers' clocks.

_BULKY = "queue.planned"  # It holds a whole queue, so it is shown only if asked for by name.
_ABOUT_TASK = """$ ? (
    @.resource == $resource || @.blocks == $task || @.tasks == $task || @.agent.pull == $number
    || @.pull == $number || @.pulls == $number || @.thread == $number
    || @.earlier == $number || @.later == $number)"""
_FIT = f"""repository = $1 AND id >= $2 AND id < $3
    AND (kind ^@ ANY ($4) OR $4 = '{{}}')
    AND (kind <> $5 OR $5 = ANY ($4))
    AND ($6::text IS NULL OR jsonb_path_exists(data, '{_ABOUT_TASK}', $7))
    AND ($8::text IS NULL OR $8 IN (
        data ->> 'by', data -> 'agent' ->> 'name', data -> 'agent' ->> 'login'))
    AND at >= coalesce($9, at)"""

_ALONG = "SELECT * FROM events WHERE {fit} {first}"
_BY_SUBJECT = """
    WITH named AS MATERIALIZED (SELECT * FROM events WHERE subjects(repository, data) @> ANY ($11))
    SELECT * FROM named WHERE {fit} {first}"""
_BY_KIND = """
    WITH RECURSIVE kinds (name) AS (
        SELECT '' UNION ALL
        SELECT (SELECT min(kind) FROM events WHERE repository = $1 AND kind > name)
        FROM kinds WHERE name IS NOT NULL)
    SELECT found.* FROM kinds, LATERAL (
        SELECT * FROM events WHERE kind = name AND {fit} {first}) AS found
    WHERE name ^@ ANY ($4) AND (name <> $5 OR $5 = ANY ($4)) {first}"""


async def after(db: Queries, repository: int, cursor: int, limit: int = 1000) -> list[Event]:
    return await db.all(
        Event,
        "SELECT * FROM events WHERE repository = $1 AND id > $2 ORDER BY id LIMIT $3",
        repository,
        cursor,
        limit,
    )


class Filter(Struct, frozen=True):
    kinds: tuple[str, ...] = ()  # Prefixes.
    task: str | None = None
    agent: str | None = None  # A name or a login.
    since: datetime | None = None


async def search(
    db: Queries, repository: int, wanted: Filter, span: range, limit: int, *, newest: bool
) -> list[Event]:
    """The oldest or the newest of the events that fit, with ids in the span, in order.

    What is common is soon found by reading along the log. What is rare is left to an index.
    """
    if wanted.since:
        span = range(max(span.start, await _long_before(db, repository, wanted.since)), span.stop)
    near, far = (span[-NEAR:], span[:-NEAR]) if newest else (span[:NEAR], span[NEAR:])
    number = tasks.number(wanted.task or "") or 0
    task = {"task": wanted.task, "resource": f"task:{wanted.task}", "number": number}

    async def read(sql: str, ids: range, room: int, *more: object) -> list[Event]:
        return await db.all(
            Event,
            sql.format(fit=_FIT, first=f"ORDER BY id {'DESC' if newest else ''} LIMIT $10"),
            *(repository, ids.start, ids.stop, wanted.kinds, _BULKY, wanted.task, task),
            *(wanted.agent, wanted.since, room, *more),
        )

    found = await read(_ALONG, near, limit)
    if far and (room := limit - len(found)):
        if wanted.task or wanted.agent:
            subjects = task.values() if wanted.task else [wanted.agent]
            found += await read(_BY_SUBJECT, far, room, [{repository: [s]} for s in subjects])
        else:
            found += await read(_BY_KIND if wanted.kinds else _ALONG, far, room)
    return found[::-1] if newest else found


async def _long_before(db: Queries, repository: int, moment: datetime) -> int:
    sql = "SELECT id FROM events WHERE repository = $1 AND at < $2 ORDER BY at DESC LIMIT 1"
    return await db.value(sql, repository, moment - MOST_OUT_OF_ORDER) or 0
