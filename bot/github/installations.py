"""Who the app is, and where it is installed."""

from collections.abc import AsyncIterator

from msgspec import Struct

from bot.github.client import Client


class Identity(Struct, frozen=True):
    id: int
    slug: str

    @property
    def login(self) -> str:
        return f"{self.slug}[bot]"


class Installation(Struct, frozen=True):
    id: int
    repository_selection: str
    suspended_at: str | None = None


class Repository(Struct, frozen=True):
    id: int
    full_name: str
    clone_url: str
    default_branch: str
    archived: bool = False


async def read_identity(app: Client) -> Identity:
    return await app.get("/app", Identity)


async def read_installation(app: Client, installation: int) -> Installation:
    return await app.get("/app/installations/{id}", Installation, id=installation)


def installations(app: Client) -> AsyncIterator[Installation]:
    return app.each("/app/installations", Installation)


def repositories(installation: Client) -> AsyncIterator[Repository]:
    return installation.each("/installation/repositories", Repository, key="repositories")
