"""`log` and `watch`."""

from collections.abc import Sequence

from bot import events
from bot.commands import table
from bot.commands.call import Call, Pending, Reply, duration
from bot.commands.results import Event, Events
from bot.markdown import code

WATCHED_AT_ONCE = 1000


async def log(call: Call, command: table.Log) -> Reply:
    wanted = read_filter(call, command.kind, command.task, command.of, command.since)
    found = await _search(call, wanted, command.after, command.limit)
    return Reply(_lines(found) or "Nothing has happened that fits.", data=found)


async def watch(call: Call, command: table.Watch) -> Reply:
    """With no cursor it answers at once, with the one to go on from."""
    if command.after is None:
        return Reply("", data=Events((), call.repo.record.last_event))
    wanted = read_filter(call, command.kind, command.task, command.of)
    found = await _search(call, wanted, command.after, WATCHED_AT_ONCE)
    return Reply(_lines(found), data=found, pending=None if found.events else Pending(bool))


def read_filter(
    call: Call, kinds: Sequence[str], task: str | None, agent: str | None, since: str | None = None
) -> events.Filter:
    """From what was typed, on any way in. What is empty filters nothing out."""
    return events.Filter(
        tuple(" ".join(kinds).lower().replace(",", " ").split()),
        call.task(task) if task else None,
        agent.removeprefix("@") if agent else None,
        call.repo.now - duration(since) if since else None,
    )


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
