"""What a handler has to work with: the request, its caller, and pages for its answer."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from aiohttp import web

from bot.sandbox import access
from bot.sandbox.caller import Caller
from bot.sandbox.context import CALLER, HUB
from bot.sandbox.errors import ApiError, found
from bot.sandbox.gateway import json_response
from bot.sandbox.identities import Account, App
from bot.sandbox.model import Issue, Pull, Repository


class _HasId(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T")
Identified = TypeVar("Identified", bound=_HasId)

_LARGEST_PAGE = 100


def given(**fields: Any) -> dict[str, Any]:
    """The optional fields that the request supplied."""
    return {name: value for name, value in fields.items() if value is not None}


def with_id(things: Iterable[Identified], wanted: int) -> Identified:
    return found(next((thing for thing in things if thing.id == wanted), None))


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
        number, last = self._positive("page") or 1, math.ceil(len(everything) / size)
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
