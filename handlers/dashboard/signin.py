"""Signing in through GitHub, and out again."""

import re
import secrets
from datetime import timedelta
from http import HTTPStatus

from aiohttp import web
from msgspec import Struct
from yarl import URL

from bot.github.errors import Rejected
from bot.github.oauth import WebFlow
from bot.markdown import code
from handlers.dashboard import sessions
from handlers.dashboard.sessions import Cookie
from handlers.dashboard.visits import Problem, Visit

LOGIN, CALLBACK, LOGOUT = "/auth/login", "/auth/callback", "/auth/logout"
ATTEMPT_LASTS = timedelta(minutes=10)  # As long as GitHub's code does.

_OWN_PAGE = re.compile(r"/r/[!-~]{1,1000}")


class Attempt(Struct, frozen=True):
    state: str
    verifier: str
    next: str


def invitation(visit: Visit) -> web.Response:
    """Its link starts at the public address, since the cookie has to come back there."""
    request = visit.request
    wanted = {"next": request.raw_path} if request.method == "GET" and request.path != "/" else {}
    link = visit.settings.public_url + str(URL(LOGIN).with_query(wanted))
    status = HTTPStatus.OK if request.path == "/" else HTTPStatus.UNAUTHORIZED
    return visit.page("welcome", status=status, link=link)


async def start(visit: Visit) -> web.Response:
    wanted = visit.request.query.get("next", "")
    attempt = Attempt(
        secrets.token_urlsafe(),
        secrets.token_urlsafe(48),
        wanted if _OWN_PAGE.fullmatch(wanted) else "/",
    )
    response = _redirect(_flow(visit).address(attempt.state, attempt.verifier))
    _attempts(visit).write(response, attempt)
    return response


async def finish(visit: Visit) -> web.Response:
    query, attempt = visit.request.query, _attempts(visit).read(visit.request)
    if attempt is None or query.get("state") != attempt.state:
        raise _failed("It was not started in this browser, or it took over ten minutes.")
    if "code" not in query:
        raise _failed(f"GitHub answered {code(query.get('error', 'nothing'))}.")
    try:
        async with visit.tokens.turn_to_ask(attempt.state):
            http = visit.app.github.http
            token = await _flow(visit).redeem(http, query["code"], attempt.verifier)
    except Rejected as refusal:
        raise _failed(f"GitHub answered {code(refusal.message)}.") from None
    response = _redirect(attempt.next)
    _attempts(visit).clear(response)
    visit.cookie.write(response, await sessions.begin(visit.app, token))
    return response


async def leave(visit: Visit) -> web.Response:
    """It asks nothing of GitHub, so it works when GitHub does not."""
    response = _redirect("/")
    if session := visit.cookie.read(visit.request):
        await visit.form(session)
        await sessions.end(visit.app, session)
        visit.cookie.clear(response)
    return response


def _flow(visit: Visit) -> WebFlow:
    settings, request = visit.settings, visit.request
    origin = settings.public_url or f"{request.scheme}://{request.host}"
    return WebFlow(settings.web_url, settings.client_id, settings.client_secret, origin + CALLBACK)


def _attempts(visit: Visit) -> Cookie[Attempt]:
    return Cookie(visit.app, visit.settings, "sign-in", Attempt, ATTEMPT_LASTS)


def _redirect(address: str) -> web.Response:
    return web.Response(status=HTTPStatus.SEE_OTHER, headers={"Location": address})


def _failed(reason: str) -> Problem:
    advice = f"{reason} [Try again]({LOGIN})."
    return Problem(HTTPStatus.BAD_REQUEST, "The sign-in did not work", advice)
