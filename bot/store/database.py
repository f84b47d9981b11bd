"""Typed queries over a pool, or over one transaction."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

import asyncpg
import msgspec
from asyncpg.pool import PoolConnectionProxy

from bot.store.migrate import migrate

T = TypeVar("T")

# What a query raises when the database, rather than the query, is at fault.
OUTAGE = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # The server's last words came between two queries.
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.ReadOnlySQLTransactionError,
)

# Tables of pending work fill and empty faster than their statistics follow, and a cached plan that
# suited an empty one goes on scanning it. Plain index scans also learn to skip its dead rows.
PLANNER = {"enable_seqscan": "off", "enable_bitmapscan": "off", "jit": "off"}
CONNECT_SECONDS = 5
QUERY_SECONDS = 60  # A connection that hangs for longer is dropped.

Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"


class Queries:
    def __init__(self, source: "asyncpg.Pool[Any] | PoolConnectionProxy[Any] | Connection") -> None:
        self.source = source

    async def run(self, sql: str, *arguments: object) -> None:
        await self.source.execute(sql, *arguments)

    async def value(self, sql: str, *arguments: object) -> Any:
        return await self.source.fetchval(sql, *arguments)

    async def column(self, into: type[T], sql: str, *arguments: object) -> list[T]:
        rows = await self.source.fetch(sql, *arguments)
        return [msgspec.convert(row[0], into, dec_hook=_subclass) for row in rows]

    async def all(self, into: type[T], sql: str, *arguments: object) -> list[T]:
        rows = await self.source.fetch(sql, *arguments)
        return [msgspec.convert(dict(row), into, dec_hook=_subclass) for row in rows]

    async def first(self, into: type[T], sql: str, *arguments: object) -> T | None:
        return next(iter(await self.all(into, sql, *arguments)), None)


class Session(Queries):
    """A connection outside the pool, for locks and notifications that outlast a transaction."""

    source: Connection

    async def wake_on(self, channel: str, event: asyncio.Event) -> None:
        """Set the event at each notification, and when the connection is lost."""
        self.source.add_termination_listener(lambda _: event.set())
        await self.source.add_listener(channel, lambda *_: event.set())


class Database(Queries):
    def __init__(self, url: str, pool: "asyncpg.Pool[Any]") -> None:
        super().__init__(pool)
        self.url = url
        self._pool = pool
        self._turns: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Queries]:
        async with self._pool.acquire() as connection, connection.transaction():
            yield Queries(connection)

    @asynccontextmanager
    async def locking(self, repository: int) -> AsyncIterator[Queries]:
        """A transaction under a repository's lock. Waiters queue here, and leave the pool free."""
        async with self._turns.setdefault(repository, asyncio.Lock()), self.transaction() as db:
            await db.run("SELECT FROM repositories WHERE id = $1 FOR NO KEY UPDATE", repository)
            yield db

    @asynccontextmanager
    async def session(self, silence_seconds: float) -> AsyncIterator[Session]:
        """The server ends it after that much silence, and a query fails after a third of it."""
        connection = await asyncpg.connect(
            self.url,
            timeout=CONNECT_SECONDS,
            command_timeout=silence_seconds / 3,
            server_settings=PLANNER | {"idle_session_timeout": f"{silence_seconds}s"},
        )
        try:
            await _speak_json(connection)
            yield Session(connection)
        finally:
            connection.terminate()


@asynccontextmanager
async def connect(url: str) -> AsyncIterator[Database]:
    """Open the database, and bring its schema up to date."""
    connection = await asyncpg.connect(url, timeout=10)
    try:
        await migrate(connection)
    finally:
        await connection.close()
    async with asyncpg.create_pool(
        url,
        min_size=1,
        max_size=10,
        timeout=CONNECT_SECONDS,
        command_timeout=QUERY_SECONDS,
        statement_cache_size=1000,  # Dibs has more statements than the default holds.
        max_cached_statement_lifetime=0,
        init=_speak_json,
        reset=_keep_session,
        # A frozen process must not hold a repository's lock for ever.
        server_settings=PLANNER | {"idle_in_transaction_session_timeout": "30s"},
    ) as pool:
        yield Database(url, pool)


def _subclass(kind: type[str], value: object) -> str:
    """msgspec leaves subclasses of `str` to a hook."""
    return kind(value)


async def _speak_json(connection: Connection) -> None:
    await connection.set_type_codec(
        "jsonb", schema="pg_catalog", encoder=_as_json, decoder=msgspec.json.decode
    )


def _as_json(value: object) -> str:
    """A string is JSON already, as asyncpg has it by default."""
    return value if isinstance(value, str) else msgspec.json.encode(value, enc_hook=str).decode()


async def _keep_session(connection: object) -> None:
    """Pooled connections carry no session state, so they can skip asyncpg's reset query."""
