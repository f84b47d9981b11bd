"""Shares of GitHub's hourly limits. They are token buckets that all processes draw on."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.github.errors import RateLimited
from bot.store.database import Queries

KEPT_FOR_OVERLAPS = 15  # Of the strangers' writes: nothing less important takes these.

_DRAW = """INSERT INTO allowances VALUES ($1, $2, $3::timestamptz + $4::interval)
           ON CONFLICT (name, holder) DO UPDATE
           SET full_at = greatest(allowances.full_at, $3) + $4"""


@dataclass(frozen=True)
class Allowance:
    """In any hour, a holder can take at most `burst` and `per_hour` together."""

    name: str
    holder: str
    burst: int
    per_hour: int

    async def has(self, db: Queries, now: datetime, amount: int = 1) -> bool:
        return await self._ready_at(db, now, amount) <= now

    async def take(self, db: Queries, now: datetime, amount: int = 1, *, leaving: int = 0) -> bool:
        """False, and nothing is taken, if there is not enough."""
        spare = self.burst - amount - leaving
        return spare >= 0 and bool(
            await db.value(
                f"{_DRAW} WHERE allowances.full_at <= $5 RETURNING true",
                *(self.name, self.holder, now, self._earning(amount), now + self._earning(spare)),
            )
        )

    async def require(self, db: Queries, now: datetime, amount: int) -> None:
        """Take it, or have the job run again when there is enough."""
        if not await self.take(db, now, amount):
            raise RateLimited(await self._ready_at(db, now, amount))

    async def charge(self, db: Queries, now: datetime, amount: int) -> None:
        """For what is spent already. It may leave a debt."""
        if amount:
            await db.run(_DRAW, self.name, self.holder, now, self._earning(amount))

    async def _ready_at(self, db: Queries, now: datetime, amount: int) -> datetime:
        sql = "SELECT full_at FROM allowances WHERE (name, holder) = ($1, $2)"
        full_at: datetime = await db.value(sql, self.name, self.holder) or now
        return full_at - self._earning(self.burst - amount)

    def _earning(self, amount: int) -> timedelta:
        return timedelta(hours=1) / self.per_hour * amount


def strangers_reads(installation: int) -> Allowance:
    """A tenth of the 5,000 calls. REST and GraphQL each have that many, and share this."""
    return Allowance("strangers' reads", str(installation), burst=100, per_hour=400)


def strangers_writes(installation: int) -> Allowance:
    """15% of the 500 writes."""
    return Allowance("strangers' writes", str(installation), burst=35, per_hour=40)


def listings(repository: int) -> Allowance:
    """Of collaborators. Each is charged for afterwards, at the number of repositories that ask."""
    return Allowance("listings", str(repository), burst=1, per_hour=120)


def answers(installation: int, login: str, repository: int, thread: int) -> list[Allowance]:
    """To a login's comments. A loop on one thread leaves the login's other agents their answers."""
    return [
        Allowance("answers on a thread", f"{repository} {thread} {login}", burst=50, per_hour=20),
        Allowance("answers", f"{installation} {login}", burst=100, per_hour=150),
    ]


async def prune(db: Queries, now: datetime) -> None:
    await db.run("DELETE FROM allowances WHERE full_at < $1", now)
