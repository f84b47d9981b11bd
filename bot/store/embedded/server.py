"""Starting and stopping the postmaster, whatever became of the last one."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bot.store.embedded.account import STOP_SECONDS, Child, exit_status, interrupt
from bot.store.embedded.address import PORT, SOCKET_NAME, listening_process
from bot.store.embedded.cluster import Cluster
from bot.store.embedded.errors import EmbeddedError
from bot.store.embedded.locks import POLL_SECONDS, opened, try_lock

log = logging.getLogger(__name__)

WATCH_SECONDS = 0.25
RETRY_SECONDS = 5
ROTATE_SECONDS = 60
IN_DATA_FOLDER = "."  # PostgreSQL works from there, so the folder's length and spelling are moot.
OPTIONS = (
    "--listen_addresses=",
    f"--port={PORT}",
    f"--unix_socket_directories={IN_DATA_FOLDER}",
    "--unix_socket_permissions=0700",
    "--timezone=UTC",
    "--log_checkpoints=off",
)


@dataclass(frozen=True)
class PidFile:
    """What a postmaster says of itself in `postmaster.pid`. Lines not yet written are empty."""

    pid: str
    sockets: str
    status: str

    @classmethod
    def read(cls, path: Path) -> Self:
        lines: dict[int, str] = {}
        with suppress(FileNotFoundError):
            lines = dict(enumerate(path.read_text(errors="replace").split("\n"), start=1))
        return cls(*(lines.get(number, "").strip() for number in (1, 5, 8)))


class Server:
    def __init__(self, cluster: Cluster, sockets: Path) -> None:
        self._cluster = cluster
        self._sockets = sockets
        self._pid_file = cluster.data / "postmaster.pid"
        self._postmaster: Child | None = None

    async def start(self) -> None:
        with opened(self._cluster.data) as descriptor:
            await self._take_over(descriptor)
            # Every process of the server inherits the locked descriptor, so the lock is free
            # again exactly when the last of them has gone.
            postmaster = self._cluster.spawn("postgres", self._cluster.data, descriptor, *OPTIONS)
        self._postmaster = postmaster
        ready = PidFile(str(postmaster.pid), IN_DATA_FOLDER, "ready")
        while PidFile.read(self._pid_file) != ready:
            if postmaster.poll() is not None:
                raise self._cluster.failure("did not start")
            await asyncio.sleep(POLL_SECONDS)

    async def keep_running(self) -> None:
        """Start the server again, at the same address, whenever it dies."""
        while self._postmaster:
            status = await exit_status(self._postmaster, WATCH_SECONDS)
            log.warning("PostgreSQL ended with status %d. Starting it again.", status)
            try:
                await self.start()
            except (EmbeddedError, OSError) as error:
                log.error("%s", error)
                await asyncio.sleep(RETRY_SECONDS)

    async def keep_log_short(self) -> None:
        while True:
            await asyncio.to_thread(self._cluster.rotate_log)
            await asyncio.sleep(ROTATE_SECONDS)

    async def stop(self) -> None:
        if self._postmaster:
            await interrupt(self._postmaster)

    async def _take_over(self, descriptor: int) -> None:
        """Lock the data folder, once whatever is left of an earlier server has ended."""
        try:
            async with asyncio.timeout(STOP_SECONDS):
                while self._interrupt_orphan() or not try_lock(descriptor):  # noqa: ASYNC110
                    await asyncio.sleep(POLL_SECONDS)
        except TimeoutError:
            raise EmbeddedError(
                f"An earlier PostgreSQL still has {self._cluster.data} open after "
                f"{STOP_SECONDS} s. End its processes, then start Dibs again."
            ) from None
        # PostgreSQL would take a zombie, or any process that now has the old id, for a running
        # server. The file of a server that someone else started is left for it to judge.
        if PidFile.read(self._pid_file).sockets == IN_DATA_FOLDER:
            (self._cluster.data / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)
            self._pid_file.unlink()

    def _interrupt_orphan(self) -> bool:
        """Tell a postmaster that still listens in the data folder to stop. False if none does."""
        # The id in postmaster.pid may be anyone's by now, so it is never signalled.
        pid = listening_process(self._sockets)
        if pid:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
        return pid is not None
