"""A private PostgreSQL server, for when `DATABASE_URL` names none."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import platformdirs

from bot.store.embedded.address import data_source_name, listening_process, socket_folder
from bot.store.embedded.cluster import DATA, open_cluster
from bot.store.embedded.errors import EmbeddedError
from bot.store.embedded.locks import opened, try_lock
from bot.store.embedded.server import Server

__all__ = ["EmbeddedError", "default_folder", "embedded_postgres", "existing_postgres"]


def default_folder() -> Path:
    return platformdirs.user_data_path("dibs")


@asynccontextmanager
async def embedded_postgres(folder: Path) -> AsyncIterator[str]:
    """Run PostgreSQL with its data under `folder`, and give the address to connect to."""
    async with AsyncExitStack() as stack:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # noqa: ASYNC240
            if not try_lock(stack.enter_context(opened(folder))):
                raise EmbeddedError(
                    f"Another Dibs is using the database in {folder}. Stop it first, or, to run "
                    "several processes, set DATABASE_URL to a PostgreSQL server that they share."
                )
            cluster = await open_cluster(folder)
            sockets = stack.enter_context(socket_folder(cluster.data))
            server = Server(cluster, sockets)
            stack.push_async_callback(server.stop)
            await server.start()
        except OSError as error:
            raise EmbeddedError(
                f"Cannot keep a database in {folder}: {error}. "
                "Use a folder that this user can write to, or set DATABASE_URL."
            ) from error
        stack.callback(asyncio.create_task(server.keep_running()).cancel)
        stack.callback(asyncio.create_task(server.keep_log_short()).cancel)
        yield data_source_name(sockets)


@asynccontextmanager
async def existing_postgres(folder: Path) -> AsyncIterator[str]:
    """Join the server that Dibs is running under `folder`, or else start it. It makes no data."""
    data = folder.absolute() / DATA  # noqa: ASYNC240
    if not data.exists():
        raise EmbeddedError(
            f"There is no database in {folder}. Run this as the user that runs Dibs, "
            "or set DATABASE_URL."
        )
    with socket_folder(data) as sockets:
        if listening_process(sockets) is not None:
            yield data_source_name(sockets)
            return
    async with embedded_postgres(folder) as url:
        yield url
