"""Fixtures that give each test its own database, on one real server per pytest process."""

import asyncio
import itertools
import shutil
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import asyncpg
import pytest

from bot.store.embedded import embedded_postgres
from bot.store.migrate import migrate


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        await connection.close()


def in_memory():
    """A folder where files are cheap to make, if the machine has one with room."""
    folder = Path("/dev/shm")
    return folder if folder.is_dir() and shutil.disk_usage(folder).free > 4 * 2**30 else None


class Databases:
    """Makes databases from synchronous fixtures, on a loop that no test shares."""

    def __init__(self, loop, url):
        self._loop = loop
        self._url = url
        self._numbers = itertools.count(1)

    def url(self, name):
        return self._url.replace("/postgres?", f"/{name}?", 1)

    def execute(self, *statements):
        async def run():
            async with connected(self._url) as connection:
                for statement in statements:
                    await connection.execute(statement)

        self._loop.run_until_complete(run())

    def create_migrated(self, name):
        async def run():
            async with connected(self.url(name)) as connection:
                await migrate(connection)

        self.execute(f"CREATE DATABASE {name}")
        self._loop.run_until_complete(run())

    @contextmanager
    def copy_of(self, template):
        name = f"test_{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        yield self.url(name)
        self.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def databases():
    loop = asyncio.new_event_loop()
    stack = AsyncExitStack()
    folder = Path(stack.enter_context(TemporaryDirectory(prefix="dibs-tests-", dir=in_memory())))
    try:
        url = loop.run_until_complete(stack.enter_async_context(embedded_postgres(folder)))
        databases = Databases(loop, url)
        databases.execute(
            "ALTER SYSTEM SET fsync = off",
            "ALTER SYSTEM SET full_page_writes = off",
            "ALTER SYSTEM SET synchronous_commit = off",
            "ALTER SYSTEM SET autovacuum = off",
            # No connection lives long enough to settle on a plan, and planning is half its work.
            "ALTER SYSTEM SET plan_cache_mode = force_generic_plan",
            "ALTER SYSTEM SET track_counts = off",
            "SELECT pg_reload_conf()",
        )
        yield databases
    finally:
        loop.run_until_complete(stack.aclose())
        loop.close()


@pytest.fixture(scope="session")
def migrated_template(databases):
    databases.create_migrated("migrated")
    return "migrated"


@pytest.fixture
def database_url(databases, migrated_template):
    """A new database with every migration applied."""
    with databases.copy_of(migrated_template) as url:
        yield url


@pytest.fixture
def empty_database_url(databases):
    """A new database with nothing in it."""
    with databases.copy_of("template0") as url:
        yield url
