"""Noticing that no server was up for a while."""

from datetime import datetime, timedelta

from bot.claims import store as claims
from bot.store.database import Database, Queries

PRECISION = timedelta(seconds=1)


async def note(db: Queries, now: datetime) -> None:
    await db.run("UPDATE uptime SET at = $1 WHERE at IS NULL OR at <= $2", now, now - PRECISION)


async def resume(db: Database, now: datetime) -> None:
    """For a worker that is starting, or that has its database back."""
    async with db.transaction() as transaction:
        last_up = await transaction.value("SELECT at FROM uptime FOR UPDATE")
        if last_up and last_up <= now - PRECISION:
            await claims.postpone_all(transaction, last_up, now)
        await note(transaction, now)
