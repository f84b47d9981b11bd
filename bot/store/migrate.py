"""Bringing a database's schema up to date, from numbered SQL files."""

from pathlib import Path

import asyncpg

MIGRATIONS = Path(__file__).with_name("migrations")
LOCK = int.from_bytes(b"dibs:ddl")

BOOKKEEPING = """
CREATE TABLE IF NOT EXISTS schema_migrations (
    number integer PRIMARY KEY,
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
"""


class NewerDatabase(Exception):
    """The database has migrations that this version of Dibs does not know."""


async def migrate(connection: asyncpg.Connection, folder: Path = MIGRATIONS) -> None:
    """Apply what is due. Any number of processes may call this at once."""
    migrations = _numbered(folder)
    if not await _due(connection, migrations):
        return
    await connection.execute("SELECT pg_advisory_lock($1)", LOCK)
    try:
        # Another process may have done the work while this one waited.
        await _apply(connection, await _due(connection, migrations))
    finally:
        if not connection.is_closed():
            await connection.execute("SELECT pg_advisory_unlock($1)", LOCK)


def _numbered(folder: Path) -> dict[int, Path]:
    migrations = dict(enumerate(sorted(folder.glob("*.sql")), start=1))
    for number, file in migrations.items():
        if not file.name.startswith(f"{number:04}_"):
            raise ValueError(f"{file} is out of sequence: its name should start {number:04}_")
    return migrations


async def _due(connection: asyncpg.Connection, migrations: dict[int, Path]) -> dict[int, Path]:
    # Not to_regclass: its cache can miss a table that was made while we waited for the lock.
    if not await connection.fetchval(
        "SELECT true FROM pg_tables"
        " WHERE schemaname = current_schema AND tablename = 'schema_migrations'"
    ):
        return migrations
    applied = await connection.fetchval("SELECT coalesce(max(number), 0) FROM schema_migrations")
    if applied > len(migrations):
        raise NewerDatabase(
            f"A newer Dibs has migrated this database to schema {applied}, and this one knows "
            f"only up to {len(migrations)}. Nothing was changed. Upgrade Dibs."
        )
    return {number: file for number, file in migrations.items() if number > applied}


async def _apply(connection: asyncpg.Connection, due: dict[int, Path]) -> None:
    await connection.execute(BOOKKEEPING)
    for number, file in due.items():
        async with connection.transaction():
            await connection.execute(file.read_text(encoding="utf-8"))
            await connection.execute(
                "INSERT INTO schema_migrations (number, name) VALUES ($1, $2)", number, file.stem
            )
