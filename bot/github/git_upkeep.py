"""Keeping one machine's git cache small, beside whatever is using it."""

import asyncio
import logging
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from bot.github.git_process import run_git

log = logging.getLogger(__name__)

IDLE_KEPT_FOR = timedelta(days=30)
# No job runs this long, so what has lain untouched for it belongs to no fetch that is going on.
ABANDONED_AFTER = timedelta(hours=1)

_DISCARDED = "discarded-"
_DEBRIS = ("draft-*", "objects/*/tmp_*", "objects/pack/.tmp-*")  # What a killed write leaves.
_COLLECTING = {
    "gc.autoDetach": "false",
    "gc.cruftPacks": "true",  # Or unreachable objects are unpacked, one to a file.
    "gc.packRefs": "false",  # Marks are files.
    "gc.writeCommitGraph": "false",
}


async def sweep(root: Path, installed: Collection[int]) -> None:
    for store in await asyncio.to_thread(_delete_the_unused, root, installed):
        collected = await run_git(store, "gc", "--auto", "--quiet", settings=_COLLECTING)
        if collected.status:
            log.warning("git could not tidy %s: %s", store, collected.errors)


def _delete_the_unused(root: Path, installed: Collection[int]) -> list[Path]:
    """Returns the stores that are left."""
    kept = []
    for store in (path for path in root.glob("*.git") if path.stem.isdecimal()):
        patience = IDLE_KEPT_FOR if int(store.stem) in installed else ABANDONED_AFTER
        with suppress(FileNotFoundError):  # Another process is sweeping too.
            if _untouched_for(store / "HEAD") > patience:
                # In one step, so that whoever comes next finds all of it or nothing.
                store.rename(root / f"{_DISCARDED}{uuid4()}")
            else:
                kept.append(store)
                _delete_debris(store)
    for discarded in root.glob(f"{_DISCARDED}*"):
        shutil.rmtree(discarded, ignore_errors=True)
    return kept


def _delete_debris(store: Path) -> None:
    for file in (file for pattern in _DEBRIS for file in store.glob(pattern)):
        if file.is_file() and _untouched_for(file) > ABANDONED_AFTER:
            file.unlink()


def _untouched_for(file: Path) -> timedelta:
    return timedelta(seconds=time.time() - file.stat().st_mtime)
