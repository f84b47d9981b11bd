"""One repository's part of GitHub's API, and the shapes that its answers share."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from msgspec import Struct, field

from bot.github.client import Client
from bot.github.pacing import Urgency
from bot.people import canonical_login

T = TypeVar("T")
K = TypeVar("K")

_FIELDS_PER_QUERY = 20  # Each may ask for 2,000 check runs, and a query has 10 seconds.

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

    async def select_each(
        self,
        field: str,
        /,
        into: type[T],
        each: tuple[str, Sequence[K]],
        **variables: tuple[str, object],
    ) -> dict[K, T]:
        """Query one field for many values of `$each`. Those that give null are left out."""
        kind, keys = each
        found = {}
        for start in range(0, len(keys), _FIELDS_PER_QUERY):
            batch = {f"n{i}": key for i, key in enumerate(keys[start : start + _FIELDS_PER_QUERY])}
            nodes: dict[str, T | None] = await self.select(
                " ".join(f"{alias}: {field.replace('$each', f'${alias}')}" for alias in batch),
                dict[str, into | None],  # type: ignore[valid-type]
                **variables,
                **{alias: (kind, key) for alias, key in batch.items()},
            )
            found.update({batch[alias]: node for alias, node in nodes.items() if node})
        return found

    def _within(self, path: str) -> str:
        return f"/repos/{self.owner}/{self.name}{path}"
