"""Saving a database to a file, and loading one. Neither destroys anything, however it ends."""

import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkstemp

import asyncpg

from bot.store import migrate
from bot.store.archives import Archiver, ProgramFailed
from bot.store.database import OUTAGE
from bot.store.embedded.locks import opened


class BackupError(Exception):
    """The message gives the cause and the next step."""


async def save(url: str, file: Path) -> None:
    """The schema stays as it is, so that a backup can come before an upgrade."""
    async with _connected(url, f"The backup failed, and {file} is as it was") as connection:
        if not (schema := await migrate.applied(connection)):
            raise BackupError("Dibs has never run on this database. Check DATABASE_URL.")
        migrate.require_known(schema)
        if migrate.RESTORED in await migrate.tables(connection):
            raise BackupError("This database has only just been restored. Start Dibs on it first.")
        archiver = await Archiver.matching(connection, url)
        with _replacing(file) as draft:
            await archiver.dump(draft)


async def load(url: str, file: Path, *, rewinds: bool, now: datetime | None = None) -> None:
    """`rewinds` says that Dibs may have run since the backup. See `rewind.sql`."""
    async with _connected(url, f"{file} was not restored") as connection:
        # A Dibs that starts meanwhile waits for this. One that has started has left tables.
        await connection.execute("SELECT pg_advisory_lock($1)", migrate.LOCK)
        migrate.require_known(await migrate.applied(connection))
        if await migrate.tables(connection) - {migrate.RESTORED}:
            raise BackupError(
                "This database is not empty, and a restore overwrites nothing. Stop Dibs, then "
                "set DATABASE_URL to a new database, or move the embedded one's folder away."
            )
        archiver = await Archiver.matching(connection, url)
        migrate.require_known(await _schema_of(archiver, file), "the database in this backup")
        # Noted first, so that no crash leaves the data without it. By itself it does no harm.
        await connection.execute(f"DROP TABLE IF EXISTS {migrate.RESTORED}")
        if rewinds:
            note = f"CREATE TABLE {migrate.RESTORED} AS SELECT $1::timestamptz AS at"
            await connection.execute(note, now or datetime.now(UTC))
        await archiver.restore(file)


async def _schema_of(archiver: Archiver, file: Path) -> int:
    try:
        rows = await archiver.table(file, "schema_migrations")
    except ProgramFailed as failure:
        raise BackupError(
            f"{file} was not restored: {failure}\n"
            "Give a whole file that `dibs backup` wrote, and a PostgreSQL no older than its source."
        ) from None
    if not (numbers := re.findall(r"^(\d+)\t", rows, re.M)):
        raise BackupError(
            f"{file} holds no tables of Dibs's in the schema `{archiver.schema}`. "
            "Give a file that `dibs backup` wrote."
        )
    return max(map(int, numbers))


@asynccontextmanager
async def _connected(url: str, outcome_of_failure: str) -> AsyncIterator[asyncpg.Connection]:
    try:
        try:
            connection = await asyncpg.connect(url, timeout=10)
        except ValueError:  # Its message can quote the password.
            raise BackupError("DATABASE_URL must be like postgresql://user@host/name.") from None
        try:
            yield connection
        finally:
            connection.terminate()
    except (*OUTAGE, asyncpg.PostgresError, ProgramFailed) as error:
        raise BackupError(f"{outcome_of_failure}: {str(error) or repr(error)}") from None


@contextmanager
def _replacing(file: Path) -> Iterator[Path]:
    """Give a private draft, which takes the file's place once it is whole."""
    file = file.resolve()
    if file.exists() and not file.is_file():
        raise BackupError(f"{file} is not an ordinary file. Name one, to hold the backup.")
    descriptor, name = mkstemp(prefix=f"{file.name}.", suffix=".partial", dir=file.parent)
    draft = Path(name)
    try:
        yield draft
        os.fsync(descriptor)
        draft.replace(file)
    finally:
        os.close(descriptor)
        draft.unlink(missing_ok=True)
    with opened(file.parent) as folder:
        os.fsync(folder)
