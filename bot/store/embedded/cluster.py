"""The data folder: making it, and running the right version's programs on it."""

import os
import shutil
import tempfile
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bot.store.embedded.account import Account, Child, exit_status, interrupt
from bot.store.embedded.address import SUPERUSER
from bot.store.embedded.errors import EmbeddedError
from bot.store.embedded.locks import opened
from bot.store.embedded.programs import find_programs

DATA = "postgres"
UNFINISHED = "postgres-unfinished-"
LOG_LINES_SHOWN = 10
LONGEST_LOG = 10_000_000  # Bytes.
INITDB_OPTIONS = (
    f"--username={SUPERUSER}",
    "--auth-local=trust",
    "--auth-host=reject",
    "--encoding=UTF8",
    "--locale=C",  # Indexes then survive an upgrade of the system's collations.
    "--no-instructions",
)


@dataclass(frozen=True)
class Cluster:
    data: Path
    programs: Path
    account: Account

    @property
    def log_file(self) -> Path:
        return self.data.with_suffix(".log")

    def spawn(self, program: str, data: Path, descriptor: int, *options: str) -> Child:
        """Run a program on the folder `data`, which is open as `descriptor`."""
        self.log_file.touch(mode=0o600)
        command = [str(self.programs / program), "-D", self.account.path_to(data, descriptor)]
        with self.log_file.open("ab") as output:
            return self.account.spawn([*command, *options], output, inherit=[descriptor])

    def rotate_log(self) -> None:
        """Copied and not renamed, since the server goes on appending to the file it was given."""
        with suppress(OSError):  # A log that has been deleted, or a full disk, stops nothing.
            if self.log_file.stat().st_size > LONGEST_LOG:
                older = self.log_file.with_suffix(".log.1")
                older.touch(mode=0o600)
                shutil.copyfile(self.log_file, older)
                os.truncate(self.log_file, 0)

    def failure(self, outcome: str) -> EmbeddedError:
        with self.log_file.open(errors="replace") as lines:
            tail = "".join(f"  {line}" for line in deque(lines, LOG_LINES_SHOWN))
        return EmbeddedError(
            f"PostgreSQL {outcome} in {self.data}. The end of {self.log_file}:\n{tail}"
            "Fix what it reports, or set DATABASE_URL to use another server."
        )


async def open_cluster(folder: Path) -> Cluster:
    """Find or make the data in `folder`, which the caller has locked."""
    data = folder.absolute() / DATA  # noqa: ASYNC240
    major = _made_by(data) if data.exists() else None
    account = Account.for_data(data)
    cluster = Cluster(data, await find_programs(account, major), account)
    for leftover in folder.glob(f"{UNFINISHED}*"):  # noqa: ASYNC240
        shutil.rmtree(leftover, ignore_errors=True)
    if major is None:
        await _create(cluster)
    return cluster


def _made_by(data: Path) -> int:
    try:
        return int((data / "PG_VERSION").read_text())
    except (FileNotFoundError, ValueError):
        raise EmbeddedError(
            f"{data} is not a PostgreSQL data folder: its PG_VERSION file is missing or damaged. "
            "Restore it from a backup, or move it away to start with an empty database."
        ) from None


async def _create(cluster: Cluster) -> None:
    """Run initdb to one side, so that a data folder is either whole or absent."""
    folder = cluster.data.parent
    # A new name each time: the initdb of a Dibs that was killed may still be writing.
    unfinished = Path(tempfile.mkdtemp(prefix=UNFINISHED, dir=folder))
    cluster.account.take(unfinished)
    with opened(unfinished) as descriptor:
        initdb = cluster.spawn("initdb", unfinished, descriptor, *INITDB_OPTIONS)
    try:
        if await exit_status(initdb) != 0:
            raise cluster.failure("could not create a database")
    finally:
        await interrupt(initdb)
    unfinished.rename(cluster.data)  # noqa: ASYNC240
    with opened(folder) as descriptor:
        os.fsync(descriptor)
