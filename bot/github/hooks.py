"""GitHub's record of the app's webhook deliveries."""

from collections.abc import AsyncIterator
from datetime import datetime

from msgspec import Struct

from bot.github.client import Client
from bot.github.pacing import Urgency


class Attempt(Struct, frozen=True):
    id: int
    guid: str  # The same for every attempt at one delivery.
    delivered_at: datetime
    redelivery: bool
    status: str
    status_code: int
    repository_id: int | None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status_code < 300


def attempts(app: Client) -> AsyncIterator[Attempt]:
    """The newest first."""
    return app.each("/app/hook/deliveries", Attempt)


async def latest_attempts(app: Client) -> list[Attempt]:
    return await app.get("/app/hook/deliveries?per_page=100", list[Attempt])


async def redeliver(app: Client, attempt: Attempt) -> None:
    path = "/app/hook/deliveries/{id}/attempts"
    await app.write("POST", path, id=attempt.id, urgency=Urgency.NOTICE, repeatable=True)
