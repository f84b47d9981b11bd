"""Fetching PostgreSQL from conda-forge, for a machine that lacks it."""

import asyncio
import logging
import os
import shutil
from pathlib import Path

import platformdirs

from bot.store.embedded.errors import EmbeddedError
from bot.store.embedded.locks import POLL_SECONDS, opened, try_lock

log = logging.getLogger(__name__)


async def download(major: int) -> Path:
    """Give the folder of that version's programs, fetching them the first time."""
    # What root fetches is run by another user, who cannot enter root's home.
    as_root = os.geteuid() == 0
    cache = (
        platformdirs.site_cache_path("dibs") if as_root else platformdirs.user_cache_path("dibs")
    )
    prefix = cache / f"postgresql-{major}"
    if not prefix.exists():
        try:
            await _install_once(major, prefix)
        except Exception as error:  # rattler's errors have no common base.
            raise EmbeddedError(
                f"This machine has no PostgreSQL {major}, and downloading it from conda-forge "
                f"into {cache} failed: {error}\n"
                f"Try again, install PostgreSQL {major}, or set DATABASE_URL."
            ) from error
    return prefix / "bin"


async def _install_once(major: int, prefix: Path) -> None:
    """Make `prefix` appear whole or not at all, even if several processes ask at once."""
    umask = os.umask(0o022)  # The programs are public, and another user may have to run them.
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with opened(prefix.parent) as cache:
            while not try_lock(cache):  # noqa: ASYNC110
                await asyncio.sleep(POLL_SECONDS)
            if prefix.exists():  # noqa: ASYNC240
                return
            log.warning("Downloading PostgreSQL %d from conda-forge, once, into %s", major, prefix)
            scratch = prefix.with_suffix(".partial")
            shutil.rmtree(scratch, ignore_errors=True)
            staged = await _fetch(major, scratch, prefix)
            await asyncio.to_thread(os.sync)
            staged.rename(prefix)
            shutil.rmtree(scratch)
    finally:
        os.umask(umask)


async def _fetch(major: int, scratch: Path, prefix: Path) -> Path:
    """Build, inside `scratch`, an installation that works once it is moved to `prefix`."""
    import rattler  # Large, and most starts never need it.

    packages = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=rattler.Gateway(cache_dir=scratch / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    staged = scratch / "prefix"
    await rattler.install(
        packages,
        staged,
        alternative_target_prefix=prefix,
        cache_dir=scratch / "packages",
        show_progress=False,
    )
    return staged
