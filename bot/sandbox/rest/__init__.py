"""The REST API."""

from aiohttp import web

from bot.sandbox.context import HUB
from bot.sandbox.errors import ApiError
from bot.sandbox.gateway import api_path
from bot.sandbox.rest import (
    actions,
    apps,
    checks,
    comments,
    commits,
    contents,
    git_data,
    hooks,
    issues,
    labels,
    protection,
    pulls,
    repositories,
    reviews,
    rulesets,
)
from bot.sandbox.rest.routing import Endpoint, by_name

_AREAS = (
    *(apps, hooks, repositories, protection, rulesets),
    *(issues, comments, labels, pulls, reviews),
    *(checks, actions, commits, contents, git_data),
)
# The first match wins: /commits/{ref}/status must come before /commits/{ref}.
ENDPOINTS: list[Endpoint] = [endpoint for area in _AREAS for endpoint in area.routes]


async def dispatch(request: web.Request) -> web.Response:
    path = by_name(request.app[HUB], api_path(request))
    for endpoint in ENDPOINTS:
        if endpoint.method == request.method and (match := endpoint.pattern.fullmatch(path)):
            return await endpoint.serve(request, match)
    raise ApiError(404, "Not Found")
