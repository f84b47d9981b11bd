import asyncio

import asyncpg
import pytest

from bot.store.migrate import MIGRATIONS, NewerDatabase, migrate
from tests.postgres import connected

COUNTER = "CREATE TABLE counter (n integer); INSERT INTO counter VALUES (1);"
INCREMENT = "UPDATE counter SET n = n + 1;"


@pytest.fixture
async def connection(empty_database_url):
    async with connected(empty_database_url) as connection:
        yield connection


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "0001_counter.sql").write_text(COUNTER)
    (tmp_path / "0002_increment.sql").write_text(INCREMENT)
    return tmp_path


async def count(connection):
    return await connection.fetchval("SELECT n FROM counter")


async def test_the_shipped_migrations_give_durable_tables(database_url):
    async with connected(database_url) as connection:
        applied = await connection.fetch("SELECT name FROM schema_migrations ORDER BY number")
        assert [name for (name,) in applied] == sorted(f.stem for f in MIGRATIONS.glob("*.sql"))
        assert not await connection.fetch("SELECT FROM pg_class WHERE relpersistence = 'u'")


async def test_only_new_migrations_run(connection, folder):
    await migrate(connection, folder)
    (folder / "0003_multiply.sql").write_text("UPDATE counter SET n = n * 10;")
    await migrate(connection, folder)
    assert await count(connection) == 20


async def test_nothing_is_written_when_nothing_is_due(connection, folder):
    await migrate(connection, folder)
    async with connection.transaction(readonly=True):
        await migrate(connection, folder)
    assert await count(connection) == 2


async def test_processes_that_start_together_migrate_once(connection, empty_database_url, folder):
    async def start():
        async with connected(empty_database_url) as own:
            await migrate(own, folder)
            return await count(own)

    assert await asyncio.gather(*(start() for _ in range(5))) == [2] * 5


async def test_a_failed_migration_leaves_no_trace_and_runs_again(connection, folder):
    third = folder / "0003_again.sql"
    third.write_text(INCREMENT + "SELECT 1 / 0;")
    with pytest.raises(asyncpg.DivisionByZeroError):
        await migrate(connection, folder)
    assert await count(connection) == 2
    assert not await connection.fetch(
        "SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
    )

    third.write_text(INCREMENT)
    await migrate(connection, folder)
    assert await count(connection) == 3


async def test_a_database_from_a_newer_dibs_is_refused_untouched(connection, folder):
    await migrate(connection, folder)
    (folder / "0002_increment.sql").unlink()

    with pytest.raises(NewerDatabase, match=r"schema 2.*up to 1.*Upgrade Dibs"):
        await migrate(connection, folder)
    assert await count(connection) == 2


@pytest.mark.parametrize("name", ["0002_twin.sql", "0004_gap.sql", "3_short.sql"])
async def test_a_misnumbered_migration_is_refused(connection, folder, name):
    (folder / name).write_text(INCREMENT)
    with pytest.raises(ValueError, match=f"{name} is out of sequence"):
        await migrate(connection, folder)
