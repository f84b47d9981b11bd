"""Typed access to GitHub's REST and GraphQL APIs, as one installation or as the app itself."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar

import httpx
import msgspec
from gidgethub.sansio import format_url

from bot import takeover
from bot.github.answers import QueryAnswer
from bot.github.errors import GitHubError
from bot.github.etags import PAGE_SIZE
from bot.github.exchange import Account, Exchange
from bot.github.pacing import Urgency

T = TypeVar("T")


class Client:
    """Each `path` is a URI template, filled from the keyword arguments."""

    def __init__(self, account: Account) -> None:
        self._account = account

    async def get(self, path: str, /, into: type[T], **variables: Any) -> T:
        data, _ = await self._reader(path).call("GET", self._url(path, variables))
        return convert(data, into)

    async def each(
        self, path: str, /, into: type[T], *, key: str | None = None, **variables: Any
    ) -> AsyncIterator[T]:
        """A list's items, read page by page as needed. `key` names a list inside an object."""
        first = httpx.URL(self._url(path, variables)).copy_set_param("per_page", PAGE_SIZE)
        url: str | None = str(first)
        while url:
            page, url = await self._reader(path).call("GET", url)
            items = convert(page, dict[str, Any]).get(key) if key else page
            for item in convert(items, list[Any]):
                yield convert(item, into)

    async def query(self, document: str, /, into: type[T], **variables: Any) -> T:
        """A GraphQL read. What does not exist is null, but a null `repository` is NotFound."""
        api_url = self._account.api_url
        # GitHub Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
        root = api_url.removesuffix("/v3") if api_url.endswith("/api/v3") else api_url
        answer, _ = await Exchange(self._account, "graphql").call(
            "POST", f"{root}/graphql", {"query": document, "variables": variables}
        )
        return convert(convert(answer, QueryAnswer).usable_data(), into)

    async def write(
        self,
        method: str,
        path: str,
        /,
        body: Mapping[str, Any] | None = None,
        *,
        urgency: Urgency,
        repeatable: bool = False,
        **variables: Any,
    ) -> Any:
        """A paced write. It is `repeatable` if doing it twice is the same as doing it once."""
        exchange = Exchange(self._account, "core", urgency=urgency, repeatable=repeatable)
        data, _ = await exchange.call(method, self._url(path, variables), body)
        return data

    async def token(self) -> str:
        """For git, which is about to send it."""
        token = await self._account.credential.token()
        takeover.require_timely(self._account.clock.now())
        return token

    async def reserve(self, writes: int, urgency: Urgency) -> None:
        """Raise RateLimited unless this many writes could start now and fit the hour's budget."""
        self._account.limits.check("core")
        if self._account.pacer:
            await self._account.pacer.check_budget(writes, urgency)

    def _reader(self, path: str) -> Exchange:
        return Exchange(self._account, "search" if path.startswith("/search/") else "core")

    def _url(self, path: str, variables: Mapping[str, Any]) -> str:
        return format_url(path, variables, base_url=self._account.api_url)


def convert(data: Any, into: type[T]) -> T:
    try:
        return msgspec.convert(data, into)
    except msgspec.ValidationError as error:
        raise GitHubError(f"GitHub's answer has an unexpected shape: {error}") from error
