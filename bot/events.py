"""Reading a repository's event log. `Change.log` writes it."""

from datetime import datetime

from msgspec import Struct

from bot import tasks
from bot.commands.results import Event
from bot.store.database import Queries

_BULKY = "queue.planned"  # It holds a whole queue, so it is shown only if asked for by name.
_ABOUT_TASK = """$ ? (
    @.resource == $resource || @.blocks == $task || @.tasks == $task || @.agent.pull == $number
    || @.pull == $number || @.pulls == $number || @.thread == $number
    || @.earlier == $number || @.later == $number)"""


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
    """The oldest or the newest of the events that fit, with ids in the span, in order."""
    found = await db.all(
        Event,
        f"""SELECT * FROM events WHERE repository = $1 AND id >= $2 AND id < $3
            AND (kind ^@ ANY ($4) OR $4 = '{{}}')
            AND (kind <> $5 OR $5 = ANY ($4))
            AND ($6::text IS NULL OR jsonb_path_exists(data, '{_ABOUT_TASK}', $7))
            AND ($8::text IS NULL OR $8 IN (
                data ->> 'by', data -> 'agent' ->> 'name', data -> 'agent' ->> 'login'))
            AND at >= coalesce($9, at)
            ORDER BY id {"DESC" if newest else ""} LIMIT $10""",
        repository,
        span.start,
        span.stop,
        wanted.kinds,
        _BULKY,
        wanted.task,
        {
            "task": wanted.task,
            "resource": f"task:{wanted.task}",
            "number": tasks.number(wanted.task or "") or 0,
        },
        wanted.agent,
        wanted.since,
        limit,
    )
    return found[::-1] if newest else found
