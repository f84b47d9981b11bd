"""Bringing a database's schema up to date: PgQueuer's tables, then our numbered SQL files."""

import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import asyncpg
from pgqueuer import AsyncpgDriver, Queries

MIGRATIONS = Path(__file__).with_name("migrations")
LOCK = int.from_bytes(b"dibs:ddl")

BOOKKEEPING = """
CREATE TABLE IF NOT EXISTS schema_migrations (
    number integer PRIMARY KEY,
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS schema_pgqueuer_releases (release integer[] PRIMARY KEY);
"""


class NewerDatabase(Exception):
    """The database has migrations that this version of Dibs does not know."""


@dataclass(frozen=True)
class Due:
    pgqueuer: bool
    migrations: dict[int, Path]


async def migrate(connection: asyncpg.Connection, folder: Path = MIGRATIONS) -> None:
    """Apply what is due. Any number of processes may call this at once."""
    migrations = _numbered(folder)
    due = await _due(connection, migrations)
    if not (due.pgqueuer or due.migrations):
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


def _pgqueuer_release() -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version("pgqueuer"))[:3]]


async def _due(connection: asyncpg.Connection, migrations: dict[int, Path]) -> Due:
    # Not to_regclass: its cache can miss a table that was made while we waited for the lock.
    if not await connection.fetchval(
        "SELECT true FROM pg_tables"
        " WHERE schemaname = current_schema AND tablename = 'schema_pgqueuer_releases'"
    ):
        return Due(pgqueuer=True, migrations=migrations)
    applied = await connection.fetchval("SELECT coalesce(max(number), 0) FROM schema_migrations")
    if applied > len(migrations):
        raise NewerDatabase(
            f"A newer Dibs has migrated this database to schema {applied}, and this one knows "
            f"only up to {len(migrations)}. Nothing was changed. Upgrade Dibs."
        )
    pgqueuer_is_newer = await connection.fetchval(
        "SELECT $1 > ALL (SELECT release FROM schema_pgqueuer_releases)", _pgqueuer_release()
    )
    return Due(pgqueuer_is_newer, {n: file for n, file in migrations.items() if n > applied})


async def _apply(connection: asyncpg.Connection, due: Due) -> None:
    await connection.execute(BOOKKEEPING)
    if due.pgqueuer:
        # An upgrade cannot share a transaction, but is safe to repeat if it is cut short.
        queries = Queries(AsyncpgDriver(connection))
        await (queries.upgrade() if await queries.schema_is_installed() else queries.install())
        await connection.execute(
            "INSERT INTO schema_pgqueuer_releases VALUES ($1)", _pgqueuer_release()
        )
    for number, file in due.migrations.items():
        async with connection.transaction():
            await connection.execute(file.read_text(encoding="utf-8"))
            await connection.execute(
                "INSERT INTO schema_migrations (number, name) VALUES ($1, $2)", number, file.stem
            )
