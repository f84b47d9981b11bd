"""Reads that cost no quota while nothing changes."""

from datetime import UTC, datetime

from msgspec import Struct

from bot.github.client import Client
from bot.github.errors import NotFound, Rejected
from bot.github.remote import Remote

_EMPTY_REPOSITORY = 409


class _Commit(Struct):
    sha: str


class _Ref(Struct):
    ref: str
    object: _Commit


class Quota(Struct, frozen=True):
    limit: int
    remaining: int
    reset: int

    @property
    def renewed_at(self) -> datetime:
        return datetime.fromtimestamp(self.reset, UTC)


class _Quotas(Struct):
    resources: dict[str, Quota]


async def tips(remote: Remote, prefix: str = "") -> dict[str, str]:
    """Of the branches whose names start with the prefix."""
    try:
        refs = await remote.get("/git/matching-refs/heads/{prefix}", list[_Ref], prefix=prefix)
        return {each.ref.removeprefix("refs/heads/"): each.object.sha for each in refs}
    except Rejected as rejection:
        if rejection.status != _EMPTY_REPOSITORY:
            raise
        return {}


async def quotas(client: Client) -> list[Quota]:
    """For REST and for GraphQL. An Enterprise Server with no limits answers 404."""
    try:
        resources = (await client.get("/rate_limit", _Quotas)).resources
    except NotFound:
        return []
    return [resources[name] for name in ("core", "graphql") if name in resources]
