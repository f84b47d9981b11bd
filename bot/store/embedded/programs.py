"""Finding PostgreSQL's programs on this machine."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.store.embedded.account import Account, exit_status
from bot.store.embedded.download import download
from bot.store.embedded.errors import EmbeddedError

OLDEST_MAJOR = 15
DOWNLOADED_MAJOR = 17
SERVER = ("postgres", "initdb")

# Packages that keep the server's programs off PATH.
PACKAGE_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "usr/libexec/postgresql*",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


async def find_programs(account: Account, major: int | None, names: Sequence[str] = SERVER) -> Path:
    """Give the folder with these programs of that version, or else of the newest."""
    installed: dict[int, Path] = {}
    for programs in dict.fromkeys(_installations(names)):
        version = await _major_version(programs / names[0], account)
        if version and version >= OLDEST_MAJOR:
            installed.setdefault(version, programs)
    major = major or max(installed, default=DOWNLOADED_MAJOR)
    if major in installed:
        return installed[major]
    programs = await download(major)
    if await _major_version(programs / names[0], account) != major:
        raise EmbeddedError(
            f"The downloaded PostgreSQL in {programs.parent} does not run. Delete that folder "
            f"to download it again, install PostgreSQL {major}, or set DATABASE_URL."
        )
    return programs


def _installations(names: Sequence[str]) -> Iterator[Path]:
    on_path = [Path(folder) for folder in os.get_exec_path()]
    packaged = [folder for pattern in PACKAGE_FOLDERS for folder in Path("/").glob(pattern)]
    for folder in on_path + packaged:
        try:
            first = (folder / names[0]).resolve(strict=True)
            with first.open("rb") as program:
                # A wrapper script may pick another version tomorrow, or swallow our signals.
                if program.read(2) != b"#!" and all(first.with_name(n).exists() for n in names):
                    yield first.parent
        except OSError:
            continue


async def _major_version(program: Path, account: Account) -> int | None:
    """None if `account` cannot run the program, as when it is in root's home."""
    try:
        child = account.spawn([program, "--version"], subprocess.PIPE)
    except OSError:
        return None
    await exit_status(child, poll_seconds=0.005)
    version = re.search(rb"\(PostgreSQL\) (\d+)", child.communicate()[0])
    return int(version[1]) if version else None
