"""Declaring endpoints.

A handler's parameters after the first are its input. They are filled from the path, and from the
query or the JSON body, and checked against their annotations.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote

import msgspec
from aiohttp import web

from bot.sandbox import access
from bot.sandbox.errors import DOCUMENTATION, ApiError, found
from bot.sandbox.gateway import api_path, json_response, parse_json
from bot.sandbox.hub import Hub
from bot.sandbox.model import Repository
from bot.sandbox.rest.asking import Ask, with_id

Handler = Callable[..., Any]
REPOSITORY = "/repos/{owner}/{repo}"


def by_name(hub: Hub, path: str) -> str:
    """Turn /repositories/{id}, where a moved repository's old name leads, into its present path."""
    if not (match := re.fullmatch(r"/repositories/(\d+)(/.*)?", path)):
        return path
    return f"/repos/{with_id(hub.repositories.values(), int(match[1])).full_name}{match[2] or ''}"


def _moved(request: web.Request, repo: Repository) -> web.Response:
    old = api_path(request)
    new = re.sub(r"^/repos/[^/]+/[^/]+", f"/repositories/{repo.id}", old)
    url = str(request.url).replace(old, new, 1)
    body = {"message": "Moved Permanently", "url": url, "documentation_url": DOCUMENTATION}
    response = json_response(body, 301 if request.method == "GET" else 307)
    response.headers["Location"] = url
    return response


@dataclass
class Endpoint:
    method: str
    path: str
    handler: Handler
    permission: str | None
    role: str | None
    status: int

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """`{number}` and `{id}` match digits, `{name}` one segment and `{name*}` several."""
        pattern = re.sub(r"\{(number|id)\}", r"(?P<\1>\\d+)", self.path)
        pattern = re.sub(r"\{(\w+)\*\}", r"(?P<\1>.*)", pattern)
        return re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern))

    @cached_property
    def _input(self) -> type[msgspec.Struct]:
        _, *parameters = inspect.signature(self.handler).parameters.values()
        fields: list[Any] = [
            (each.name, each.annotation, *([] if each.default is each.empty else [each.default]))
            for each in parameters
        ]
        return msgspec.defstruct("Input", fields, kw_only=True)

    async def serve(self, request: web.Request, match: re.Match[str]) -> web.Response:
        ask = Ask(request)
        place = {name: unquote(value) for name, value in match.groupdict().items()}
        if self.permission:
            if ask.credential and ask.credential.is_app:
                raise ApiError(401, "Bad credentials")
            name = f"{place.pop('owner')}/{place.pop('repo')}".lower()
            ask.repo = found(ask.hub.repository(name))
            if name not in ask.hub.repositories and access.can_see(ask.credential, ask.repo):
                return _moved(request, ask.repo)
            access.require(ask.credential, ask.repo, self.permission, self.role)
        try:
            taken = msgspec.convert({**await _fields(request), **place}, self._input, strict=False)
        except msgspec.ValidationError as error:
            raise ApiError(422, f"Invalid request.\n\n{error}.") from None
        result = self.handler(ask, **msgspec.structs.asdict(taken))
        if isinstance(result, web.Response):
            return result
        return web.Response(status=204) if result is None else json_response(result, self.status)


async def _fields(request: web.Request) -> dict[str, Any]:
    body = await request.read()
    if request.method == "GET" or body.strip() in (b"", b"null", b'""'):
        return dict(request.query)
    fields = parse_json(body)
    if isinstance(fields, list) and request.path.endswith("/labels"):
        return {"labels": fields}
    if not isinstance(fields, dict):
        raise ApiError(400, "Problems parsing JSON")
    return fields


class Routes(list[Endpoint]):
    def __call__(
        self, route: str, permission: str | None = None, role: str | None = None, status: int = 200
    ) -> Callable[[Handler], Handler]:
        """Declare `METHOD /path`. Given a `permission`, the path lies under a repository."""
        method, _, path = route.partition(" ")
        path = REPOSITORY + path if permission else path

        def declare(handler: Handler) -> Handler:
            self.append(Endpoint(method, path, handler, permission, role, status))
            return handler

        return declare
