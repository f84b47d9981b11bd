"""`log` and `watch`."""

import msgspec

from bot import events
from bot.commands import table
from bot.commands.call import Call, Pending, Reply, duration
from bot.commands.results import Event, Events
from bot.markdown import code

WATCHED_AT_ONCE = 1000


async def log(call: Call, command: table.Log) -> Reply:
    since = None if command.since is None else call.repo.now - duration(command.since)
    wanted = msgspec.structs.replace(_filter(call, command), since=since)
    found = await _search(call, wanted, command.after, command.limit)
    return Reply(_lines(found) or "Nothing has happened that fits.", data=found)


async def watch(call: Call, command: table.Watch) -> Reply:
    """With no cursor it answers at once, with the one to go on from."""
    if command.after is None:
        return Reply("", data=Events((), call.repo.record.last_event))
    found = await _search(call, _filter(call, command), command.after, WATCHED_AT_ONCE)
    return Reply(_lines(found), data=found, pending=None if found.events else Pending(bool))


def _filter(call: Call, command: table.Log | table.Watch) -> events.Filter:
    kinds = tuple(kind.strip().lower() for kind in command.kind)
    return events.Filter(kinds, command.task and call.task(command.task), command.of)


async def _search(call: Call, wanted: events.Filter, after: int | None, limit: int) -> Events:
    last = (await call.repo.reload()).record.last_event
    span = range((after or 0) + 1, last + 1)
    found = await events.search(call.db, call.repo.id, wanted, span, limit, newest=after is None)
    return Events(tuple(found), found[-1].id if len(found) == limit and after is not None else last)


def _lines(found: Events) -> str:
    return "\n".join(map(_line, found.events))


def _line(event: Event) -> str:
    details = ", ".join(f"{name}: {_plain(value)}" for name, value in event.data.items() if value)
    about = f" {code(details, limit=300)}" if details else ""
    return f"- {event.at:%Y-%m-%d %H:%M:%S} **{event.kind}**{about}"


def _plain(value: object) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    return " ".join(map(_plain, filter(None, value))) if isinstance(value, list) else str(value)
