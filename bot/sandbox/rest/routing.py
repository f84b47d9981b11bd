"""Declaring endpoints.

A handler's parameters after the first are its input. They are filled from the path, and from the
query or the JSON body, and checked against their annotations.
"""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar
from urllib.parse import unquote

import msgspec
from aiohttp import web

from bot.sandbox import access
from bot.sandbox.caller import Caller
from bot.sandbox.context import CALLER, HUB
from bot.sandbox.errors import DOCUMENTATION, ApiError, found
from bot.sandbox.gateway import api_path, json_response, parse_json
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account, App
from bot.sandbox.model import Issue, Pull, Repository


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T")
Identified = TypeVar("Identified", bound=_HasId)
Handler = Callable[..., Any]
REPOSITORY = "/repos/{owner}/{repo}"
_LARGEST_PAGE = 100


def given(**fields: Any) -> dict[str, Any]:
    """The optional fields that the request supplied."""
    return {name: value for name, value in fields.items() if value is not None}


def with_id(things: Iterable[Identified], wanted: int) -> Identified:
    return found(next((thing for thing in things if thing.id == wanted), None))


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


class Ask:
    """One request, as a handler sees it."""

    repo: Repository  # Set for the endpoints under a repository.

    def __init__(self, request: web.Request) -> None:
        self.request = request
        self.hub = request.app[HUB]
        self.credential = request[CALLER]

    @property
    def caller(self) -> Caller:
        if self.credential is None:
            raise ApiError(401, "Requires authentication")
        return self.credential

    @property
    def actor(self) -> Account:
        return self.caller.account

    @property
    def enterprise(self) -> bool:
        return self.request.path.startswith("/api/v3/")

    @property
    def page_size(self) -> int:
        return min(self._positive("per_page") or 30, _LARGEST_PAGE)

    def require_app(self) -> App:
        if not (self.credential and self.credential.is_app):
            raise ApiError(401, "A JSON web token could not be decoded")
        return self.hub.app

    def issue(self, number: int) -> Issue:
        return found(self.repo.issues.get(number))

    def pull(self, number: int) -> Pull:
        issue = self.issue(number)
        return found(issue if isinstance(issue, Pull) else None)

    def commit(self, ref: str, *, missing: int = 422) -> str:
        if not (sha := self.repo.git.resolve(ref)):
            raise ApiError(missing, f"No commit found for SHA: {ref}")
        return sha

    def allows(self, permission: str, least: str | None = None) -> bool:
        return access.allows(self.credential, self.repo, permission, least)

    def require_role(self, least: str, unless: Account | None = None) -> None:
        """Hold a user to a role, `unless` the thing being changed is their own."""
        if not self.caller.installation and self.actor is not unless:
            access.require(self.caller, self.repo, "contents:write", least)

    def page(
        self, items: Iterable[T], shape: Callable[[T], Any], under: str | None = None, **rest: Any
    ) -> web.Response:
        """One page of `items`: bare, or `under` a key beside their count and the `rest`."""
        everything, size = list(items), self.page_size
        number, last = self._positive("page") or 1, -(-len(everything) // size)
        body: Any = [shape(item) for item in everything[(number - 1) * size : number * size]]
        if under:
            body = {"total_count": len(everything), under: body, **rest}
        response = json_response(body)
        pages = {"next": number + 1, "last": last} if number < last else {}
        pages |= {"prev": number - 1, "first": 1} if number > 1 else {}
        if pages:
            url = self.request.url
            links = (f'<{url.update_query(page=n)}>; rel="{rel}"' for rel, n in pages.items())
            response.headers["Link"] = ", ".join(links)
        return response

    def _positive(self, name: str) -> int:
        value = self.request.query.get(name, "")
        return int(value) if value.isdecimal() else 0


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
