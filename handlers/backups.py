"""`dibs backup` and `dibs restore`, on the database that `dibs serve` would use."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import click

from bot.store import backup
from bot.store.embedded import embedded_postgres, existing_postgres
from handlers import process


def save(file: Path) -> None:
    _run(partial(backup.save, file=file), existing_postgres)


def load(file: Path, *, rewinds: bool) -> None:
    _run(partial(backup.load, file=file, rewinds=rewinds), embedded_postgres)


def _run(action: Callable[[str], Awaitable[None]], embedded: process.Embedded) -> None:
    async def to_its_end() -> bool:
        async with process.database_url(embedded) as url:
            await action(url)
        return True

    try:
        if not process.run(to_its_end()):
            raise click.Abort  # A signal cut it short, which a script must not take for success.
    except backup.BackupError as error:
        raise click.ClickException(str(error)) from None
