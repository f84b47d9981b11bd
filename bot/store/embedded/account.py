"""Who runs PostgreSQL's programs, which refuse to run as root."""

import asyncio
import ctypes
import os
import pwd
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self

from bot.store.embedded.errors import EmbeddedError
from bot.store.embedded.locks import POLL_SECONDS

PR_SET_PDEATHSIG = 1
STOP_SECONDS = 60

Child = subprocess.Popen[bytes]


@dataclass(frozen=True)
class Account:
    """An unprivileged user to switch to, or, with no ids, the user that Dibs runs as."""

    uid: int | None = None
    gid: int | None = None

    @classmethod
    def for_data(cls, data: Path) -> Self:
        if os.geteuid() != 0:
            return cls()
        if data.exists():
            owner = data.stat()
            if owner.st_uid == 0:
                raise EmbeddedError(
                    f"{data} belongs to root, and PostgreSQL does not run as root. "
                    "Give the folder and all that is in it to another user, with `chown -R`."
                )
            return cls(owner.st_uid, owner.st_gid)
        for name in ("postgres", "nobody"):
            with suppress(KeyError):
                user = pwd.getpwnam(name)
                return cls(user.pw_uid, user.pw_gid)
        raise EmbeddedError(
            "PostgreSQL does not run as root, and this machine has no user `postgres` or "
            "`nobody`. Add one, run Dibs as an ordinary user, or set DATABASE_URL."
        )

    def take(self, folder: Path) -> None:
        if self.uid is not None and self.gid is not None:
            os.chown(folder, self.uid, self.gid)

    def path_to(self, folder: Path, descriptor: int) -> str:
        """Name `folder` for a child that inherits its open `descriptor`."""
        if self.uid is not None and sys.platform == "linux":
            # This way in does not pass through the folder's parents, which may be root's alone.
            return f"/proc/self/fd/{descriptor}"
        return str(folder)

    def spawn(
        self, command: Sequence[str | Path], output: IO[bytes] | int, inherit: Sequence[int] = ()
    ) -> Child:
        """Start a program that a Ctrl-C does not reach, and that on Linux ends when Dibs does."""
        interrupt_when_orphaned = None
        if sys.platform == "linux":
            prctl = ctypes.CDLL(None).prctl
            interrupt_when_orphaned = partial(prctl, PR_SET_PDEATHSIG, int(signal.SIGINT))
        # Not asyncio's subprocesses: uvloop's cannot change user.
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=inherit,
            cwd="/",
            # Neither the app's secrets nor the user's PG* settings are for this server.
            env={"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"},
            user=self.uid,
            group=self.gid,
            extra_groups=None if self.uid is None else [],
            start_new_session=True,
            preexec_fn=interrupt_when_orphaned,
        )


async def exit_status(child: Child, poll_seconds: float = POLL_SECONDS) -> int:
    while (status := child.poll()) is None:  # noqa: ASYNC110
        await asyncio.sleep(poll_seconds)
    return status


async def interrupt(child: Child) -> None:
    """End `child` with PostgreSQL's fast shutdown or, if that hangs, its immediate one."""
    child.send_signal(signal.SIGINT)
    try:
        await asyncio.wait_for(exit_status(child), STOP_SECONDS)
    except TimeoutError:
        child.send_signal(signal.SIGQUIT)
        await exit_status(child)
