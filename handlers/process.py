"""Running Dibs as a process: its logging, its signals, and why it could not start."""

import asyncio
import logging
import os
import signal
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any, TypeVar

import click
import uvloop

from bot.clock import Clock
from bot.settings import SettingsError, from_environment
from bot.store.embedded import EmbeddedError, default_folder, embedded_postgres
from bot.store.migrate import NewerDatabase
from handlers.server import serving

log = logging.getLogger("dibs")

T = TypeVar("T")

# Probot's names for the levels, beside Python's.
_LEVELS = logging.getLevelNamesMapping() | {"TRACE": logging.DEBUG}


def run(main: Coroutine[Any, Any, T], log_level: str = "WARNING") -> T | None:
    """SIGTERM or Ctrl-C unwinds it in good order, and then there is no result."""
    level = os.environ.get("LOG_LEVEL", "").strip().upper() or log_level
    if level not in _LEVELS:
        main.close()
        raise click.ClickException("LOG_LEVEL must be debug, info, warning or error.")
    logging.basicConfig(level=_LEVELS[level], format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)
    try:
        return uvloop.run(_until_signalled(main))
    except (SettingsError, EmbeddedError, NewerDatabase) as error:
        raise click.ClickException(str(error)) from None


async def serve() -> None:
    settings = from_environment(os.environ)
    async with AsyncExitStack() as stack:
        if not settings.database_url:
            url = await stack.enter_async_context(embedded_postgres(default_folder()))
            settings = replace(settings, database_url=url)
            log.info("The embedded database is in %s", default_folder())
        server = await stack.enter_async_context(serving(settings, Clock()))
        log.info("Listening on %s; webhooks go to /webhook", server.url)
        await asyncio.Future()


async def _until_signalled(main: Coroutine[Any, Any, T]) -> T | None:
    task = asyncio.create_task(main)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # A second signal must not cut the clean-up short.
        asyncio.get_running_loop().add_signal_handler(
            number, lambda: task.cancelling() or task.cancel()
        )
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()
