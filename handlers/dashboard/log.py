"""The event log's page, with the filters of `dibs log`."""

from http import HTTPStatus

import msgspec
from aiohttp import web

from bot import events
from bot.commands.declare import Number, Text
from bot.commands.history import read_filter
from bot.markdown import code
from bot.refusal import Misused
from handlers.dashboard.visits import Visit

SHOWN = 50
SEARCHED = 20_000  # For one page, so that a filter that nothing fits is answered quickly too.
KINDS = ("build", "claim", "conflict", "decision", "directive", "gate", "overlap", "queue", "rule")


class _Query(msgspec.Struct, frozen=True):
    kind: Text = ""
    task: Text = ""
    agent: Text = ""
    since: Text = ""
    before: Number | None = None


async def page(visit: Visit) -> web.Response:
    viewer, repo = await visit.admit()
    typed = {name: text.strip() for name, text in visit.request.query.items() if text.strip()}
    try:
        query = _read(typed)
        wanted = read_filter(viewer.call(repo), [query.kind], query.task, query.agent, query.since)
    except Misused as error:
        return visit.page("log", repo, HTTPStatus.BAD_REQUEST, kinds=KINDS, mistake=str(error))
    end = repo.record.last_event + 1
    stop = min(query.before or end, end)
    span = range(max(1, stop - SEARCHED), stop)
    found = await events.search(repo.db, repo.id, wanted, span, SHOWN, newest=True)
    reached = found[0].id if len(found) == SHOWN else span.start
    older = reached if reached > 1 else None
    return visit.page("log", repo, kinds=KINDS, mistake=None, events=found[::-1], older=older)


def _read(typed: dict[str, str]) -> _Query:
    try:
        return msgspec.convert(typed, _Query, strict=False)
    except msgspec.ValidationError as error:
        raise Misused(f"The filter does not fit: {code(error)}.", "Correct it.") from None
