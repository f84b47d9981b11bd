"""Running Dibs as a process: its logging, its signals, and why it could not start."""

import asyncio
import gc
import logging
import os
import signal
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import click
import uvloop

from bot import registration
from bot.clock import Clock
from bot.settings import SettingsError, as_environment, from_environment
from bot.store.embedded import EmbeddedError, default_folder, embedded_postgres, existing_postgres
from bot.store.migrate import NewerDatabase
from handlers import logs
from handlers.server import open_database, serving

log = logging.getLogger("dibs")

T = TypeVar("T")
Embedded = Callable[[Path], AbstractAsyncContextManager[str]]

# Probot's names for the levels, beside Python's.
_LEVELS = logging.getLevelNamesMapping() | {"TRACE": logging.DEBUG}


def run(main: Coroutine[Any, Any, T], log_level: str = "WARNING") -> T | None:
    """SIGTERM or Ctrl-C unwinds it in good order, and then there is no result."""
    level = os.environ.get("LOG_LEVEL", "").strip().upper() or log_level
    if level not in _LEVELS:
        main.close()
        raise click.ClickException("LOG_LEVEL must be debug, info, warning or error.")
    logs.configure(_LEVELS[level])
    try:
        return uvloop.run(_until_signalled(main))
    except (SettingsError, EmbeddedError, NewerDatabase) as error:
        raise click.ClickException(str(error)) from None


async def serve(only: str | None) -> None:
    settings = from_environment(os.environ)
    if only and not settings.database_url:
        raise SettingsError("--only needs DATABASE_URL, for the database that the processes share.")
    async with AsyncExitStack() as stack:
        if not settings.database_url:
            url = await stack.enter_async_context(embedded_postgres(default_folder()))
            settings = replace(settings, database_url=url)
            log.info("The embedded database is in %s", default_folder())
        stack.callback(log.info, "Stopped")
        server = await stack.enter_async_context(
            serving(settings, Clock(), listens=only != "worker", works=only != "web")
        )
        stack.callback(log.info, "Stopping, once the running requests and jobs have ended")
        gc.freeze()  # A full collection would otherwise pause for all that has been imported.
        if server.url:
            log.info("Listening on %s; its health is at /healthz", server.url)
        if server.setup_url:  # Not in the log, which may be sent elsewhere.
            click.echo(f"To set up Dibs, open {server.setup_url}")
        await server.until_it_fails()


async def credentials() -> dict[str, str]:
    settings = from_environment(os.environ)
    async with database_url() as url, open_database(url) as db:
        settings = await registration.complete(db, settings)
    if not settings.app_id:
        raise SettingsError("No app is registered. Run `dibs serve`, and open the link it prints.")
    return as_environment(settings)


def database_url(embedded: Embedded = existing_postgres) -> AbstractAsyncContextManager[str]:
    """That of the database which `dibs serve` would use."""
    given = os.environ.get("DATABASE_URL", "").strip()
    return nullcontext(given) if given else embedded(default_folder())


async def _until_signalled(main: Coroutine[Any, Any, T]) -> T | None:
    task = asyncio.create_task(main)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # A second signal must not cut the clean-up short.
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: task.cancelling() or task.cancel()
        )
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()
