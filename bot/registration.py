"""The credentials that the setup page obtained, kept where every process finds them."""

import dataclasses

from msgspec import Struct, structs

from bot.settings import Settings
from bot.store.database import Queries


class Registration(Struct, frozen=True):
    app_id: str
    private_key: str
    webhook_secret: str
    client_id: str
    client_secret: str
    public_url: str
    api_url: str

    def __repr__(self) -> str:
        return f"Registration(app_id={self.app_id!r})"


async def save(db: Queries, registration: Registration) -> bool:
    """False if an app is registered already."""
    sql = """INSERT INTO registration VALUES (true, $1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT DO NOTHING RETURNING true"""
    return bool(await db.value(sql, *structs.astuple(registration)))


async def complete(db: Queries, settings: Settings) -> Settings:
    """The settings with the registered app, unless the environment names one of its own."""
    stored = None if settings.app_id else await db.first(Registration, "SELECT * FROM registration")
    if stored is None:
        return settings
    registered = dataclasses.replace(settings, **structs.asdict(stored))
    return dataclasses.replace(  # The environment adds these when Dibs gains a public address.
        registered,
        public_url=settings.public_url or stored.public_url,
        webhook_secret=stored.webhook_secret or settings.webhook_secret,
    )
