"""Bringing a database's schema up to date, from numbered SQL files."""

from pathlib import Path

import asyncpg

MIGRATIONS = Path(__file__).with_name("migrations")
REWIND = Path(__file__).with_name("rewind.sql")
RESTORED = "restored"  # A table, which is there while a rewind is due.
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
    if not await _due(connection, folder) and RESTORED not in await tables(connection):
        return
    await connection.execute("SELECT pg_advisory_lock($1)", LOCK)
    try:
        # Another process may have done the work while this one waited.
        await _apply(connection, await _due(connection, folder))
        if RESTORED in await tables(connection):
            await connection.execute(REWIND.read_text(encoding="utf-8"))  # One transaction.
    finally:
        if not connection.is_closed():
            await connection.execute("SELECT pg_advisory_unlock($1)", LOCK)


async def tables(connection: asyncpg.Connection) -> set[str]:
    # Not to_regclass: its cache can miss a table that was made while we waited for the lock.
    sql = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema"
    return {name for (name,) in await connection.fetch(sql)}


async def applied(connection: asyncpg.Connection) -> int:
    """The number of the database's latest migration, or 0."""
    if "schema_migrations" not in await tables(connection):
        return 0
    return await connection.fetchval("SELECT max(number) FROM schema_migrations") or 0


def require_known(schema: int, subject: str = "this database", folder: Path = MIGRATIONS) -> None:
    if schema > (known := len(_numbered(folder))):
        raise NewerDatabase(
            f"A newer Dibs has migrated {subject} to schema {schema}, and this one knows "
            f"only up to {known}. Nothing was changed. Upgrade Dibs."
        )


async def _due(connection: asyncpg.Connection, folder: Path) -> dict[int, Path]:
    schema = await applied(connection)
    require_known(schema, folder=folder)
    return {number: file for number, file in _numbered(folder).items() if number > schema}


def _numbered(folder: Path) -> dict[int, Path]:
    migrations = dict(enumerate(sorted(folder.glob("*.sql")), start=1))
    for number, file in migrations.items():
        if not file.name.startswith(f"{number:04}_"):
            raise ValueError(f"{file} is out of sequence: its name should start {number:04}_")
    return migrations


async def _apply(connection: asyncpg.Connection, due: dict[int, Path]) -> None:
    await connection.execute(BOOKKEEPING)
    for number, file in due.items():
        async with connection.transaction():
            await connection.execute(file.read_text(encoding="utf-8"))
            await connection.execute(
                "INSERT INTO schema_migrations (number, name) VALUES ($1, $2)", number, file.stem
            )
