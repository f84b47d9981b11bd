"""One repository's part of GitHub's API, and the shapes that its answers share."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from bot.github.client import Client
from bot.github.pacing import Urgency
from bot.people import canonical_login

T = TypeVar("T")

MORE = "pageInfo { hasNextPage endCursor }"
ACTOR = "{ __typename login }"


def timestamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


class Node(Struct, frozen=True, rename="camel"):
    """A GraphQL object."""


class Actor(Node, frozen=True):
    typename: str = field(name="__typename")
    login: str


def login_of(actor: Actor | None) -> str:
    return canonical_login(actor.login, bot=actor.typename == "Bot") if actor else "ghost"


class Oid(Node, frozen=True):
    oid: str


class PageInfo(Node, frozen=True):
    has_next_page: bool = False
    end_cursor: str | None = None


class Page(Node, Generic[T], frozen=True):
    nodes: tuple[T | None, ...] = ()
    page_info: PageInfo = PageInfo()

    @property
    def items(self) -> list[T]:
        return [node for node in self.nodes if node is not None]

    async def all(self, read_after: "Callable[[str | None], Awaitable[Page[T]]]") -> list[T]:
        page, items = self, self.items
        while page.page_info.has_next_page:
            page = await read_after(page.page_info.end_cursor)
            items += page.items
        return items


class _InRepository(Node, Generic[T], frozen=True):
    repository: T


@dataclass(frozen=True)
class Remote:
    """REST paths are relative to the repository."""

    client: Client
    owner: str
    name: str

    async def get(self, path: str, /, into: type[T], **variables: Any) -> T:
        return await self.client.get(self._within(path), into, **variables)

    def each(self, path: str, /, into: type[T], **variables: Any) -> AsyncIterator[T]:
        return self.client.each(self._within(path), into, **variables)

    async def write(
        self,
        method: str,
        path: str,
        /,
        body: Mapping[str, Any] | None = None,
        *,
        urgency: Urgency,
        **variables: Any,
    ) -> Any:
        return await self.client.write(
            method, self._within(path), body, urgency=urgency, **variables
        )

    async def select(self, fields: str, /, into: type[T], **variables: tuple[str, object]) -> T:
        """Query fields of the repository. Each variable is its GraphQL type and its value."""
        variables |= {"owner": ("String!", self.owner), "name": ("String!", self.name)}
        declared = ", ".join(f"${name}: {kind}" for name, (kind, _) in variables.items())
        answer = await self.client.query(
            f"query({declared}) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}",
            _InRepository[into],  # type: ignore[valid-type]
            **{name: value for name, (_, value) in variables.items()},
        )
        return answer.repository

    def _within(self, path: str) -> str:
        return f"/repos/{self.owner}/{self.name}{path}"
