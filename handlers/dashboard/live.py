"""Server-sent events that tell an open page when to fetch itself again.

They carry nothing of the repository, so all that is shown passes through the pages' own checks.
"""

import asyncio
from contextlib import suppress

from aiohttp import web

from bot.github.errors import GitHubError
from bot.seats import Crowded
from bot.store.database import OUTAGE
from handlers.dashboard.visits import Problem, SignedOut, Visit

THROTTLE_SECONDS = 1
# Not everything is logged: ages grow, and the queue's turn goes on after its last event.
AFTERTHOUGHT_SECONDS, IDLE_SECONDS = 2, 20


async def stream(visit: Visit) -> web.StreamResponse:
    await visit.admit()
    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", **headers})
    await response.prepare(visit.request)
    with suppress(Crowded, GitHubError, *OUTAGE):  # The browser connects again by itself.
        try:
            await _follow(visit, response)
        except (SignedOut, Problem):
            await response.write(b"data: lost\n\n")
    return response


async def _follow(visit: Visit, response: web.StreamResponse) -> None:
    """The first message covers whatever happened before the page connected."""
    cursor = None
    while True:
        _, repo = await visit.check()
        await response.write(b"data: changed\n\n")
        patience = IDLE_SECONDS if cursor == repo.record.last_event else AFTERTHOUGHT_SECONDS
        cursor = repo.record.last_event
        not_before = asyncio.get_running_loop().time() + THROTTLE_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                if not await visit.feed.until(repo.id, cursor, bool):
                    return
        await asyncio.sleep(not_before - asyncio.get_running_loop().time())
