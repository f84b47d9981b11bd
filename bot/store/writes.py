"""The ledger that lets all processes keep to one pace of writes to GitHub."""

from dataclasses import dataclass
from datetime import datetime

from bot.github.pacing import CEILINGS, SPACING
from bot.store.database import Queries


@dataclass(frozen=True)
class Writes:
    db: Queries
    installation: int

    async def read(self) -> list[datetime]:
        sql = "SELECT moments FROM writes WHERE installation = $1"
        return await self.db.value(sql, self.installation) or []

    async def add(self, now: datetime) -> bool:
        return bool(
            await self.db.value(
                """INSERT INTO writes AS w VALUES ($1, ARRAY[$2::timestamptz])
                   ON CONFLICT (installation) DO UPDATE
                   SET moments = (w.moments || $2)[cardinality(w.moments) + 2 - $4:]
                   WHERE w.moments[cardinality(w.moments)] <= $3 RETURNING true""",
                *(self.installation, now, now - SPACING, max(CEILINGS.values())),
            )
        )
