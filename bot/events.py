"""Reading a repository's event log. `Change.log` writes it."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from bot.store.database import Queries


class Event(Struct, frozen=True):
    id: int
    at: datetime
    kind: str
    data: dict[str, Any]


async def after(db: Queries, repository: int, cursor: int, limit: int = 1000) -> list[Event]:
    return await db.all(
        Event,
        "SELECT * FROM events WHERE repository = $1 AND id > $2 ORDER BY id LIMIT $3",
        repository,
        cursor,
        limit,
    )
