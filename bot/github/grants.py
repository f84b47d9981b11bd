"""What the app has been granted, and how its webhooks have fared."""

from datetime import datetime

from msgspec import Struct

from bot.github.client import Client
from bot.github.errors import NotFound


class Grants(Struct, frozen=True):
    permissions: dict[str, str]
    events: list[str]


class Attempt(Struct, frozen=True):
    guid: str
    delivered_at: datetime
    status: str
    status_code: int
    repository_id: int | None

    @property
    def arrived(self) -> bool:
        return 200 <= self.status_code < 300


async def of_app(app: Client) -> Grants:
    return await app.get("/app", Grants)


async def of_installation(app: Client, installation: int) -> Grants:
    return await app.get("/app/installations/{id}", Grants, id=installation)


async def recent_deliveries(app: Client) -> list[Attempt]:
    """The newest first. An app with no webhook has none."""
    try:
        return await app.get("/app/hook/deliveries?per_page=100", list[Attempt])
    except NotFound:
        return []
