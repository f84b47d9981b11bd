"""The dashboard's addresses, and what every answer from them has in common."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from http import HTTPStatus

from aiohttp import web

from bot.app import App
from bot.feed import Feed
from bot.github.errors import GitHubError
from bot.seats import Crowded
from bot.settings import Settings
from bot.store.database import OUTAGE
from bot.tokens import Tokens
from handlers.dashboard import actions, live, log, pages, rendering, signin
from handlers.dashboard.visits import Problem, SignedOut, Visit

logger = logging.getLogger(__name__)

Handler = Callable[[Visit], Awaitable[web.StreamResponse]]

REPOSITORY = "/r/{owner}/{repo}"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def add_to(application: web.Application, app: App, feed: Feed, settings: Settings) -> None:
    tokens = Tokens(app)

    def serve(method: str, path: str, handler: Handler) -> None:
        async def answer(request: web.Request) -> web.StreamResponse:
            async with AsyncExitStack() as exits:
                response = await _answer(handler, Visit(tokens, feed, settings, request, exits))
            response.headers.update(HEADERS)
            return response

        application.router.add_route(method, path, answer)

    serve("GET", "/", pages.front)
    serve("GET", signin.LOGIN, signin.start)
    serve("GET", signin.CALLBACK, signin.finish)
    serve("POST", signin.LOGOUT, signin.leave)
    serve("GET", REPOSITORY, pages.fleet)
    serve("GET", f"{REPOSITORY}/queue", pages.queue)
    serve("GET", f"{REPOSITORY}/trends", pages.statistics)
    serve("GET", f"{REPOSITORY}/knowledge", pages.briefing)
    serve("GET", f"{REPOSITORY}/log", log.page)
    serve("GET", f"{REPOSITORY}/live", live.stream)
    for command in actions.BUTTONS:
        path = f"{REPOSITORY}/do/{command.name.replace(' ', '-')}"
        serve("POST", path, partial(actions.press, command))
    for name in rendering.ASSETS:
        application.router.add_get(f"/static/{name}", partial(rendering.asset, name))


async def _answer(handler: Handler, visit: Visit) -> web.StreamResponse:
    try:
        if not (visit.settings.client_id and visit.settings.client_secret):
            return visit.page("unconfigured", callback=visit.settings.public_url + signin.CALLBACK)
        return await handler(visit)
    except SignedOut:
        return signin.invitation(visit)
    except Problem as error:
        problem = error
    except Crowded as error:
        problem = Problem(HTTPStatus.SERVICE_UNAVAILABLE, "Dibs is busy", str(error))
    except (GitHubError, *OUTAGE) as error:
        logger.warning("A page failed: %r", error)
        culprit = "GitHub" if isinstance(error, GitHubError) else "The database"
        problem = Problem(
            HTTPStatus.SERVICE_UNAVAILABLE, f"{culprit} is not answering", "Try again shortly."
        )
    return visit.page(
        "answer", status=problem.status, title=problem.title, text=problem.advice, ok=False
    )
