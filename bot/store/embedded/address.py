"""The way to the server: one Unix socket, inside the data folder that only its owner can enter."""

import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

SUPERUSER = "dibs"
PORT = 5432  # Only names the socket: nothing listens on TCP.
SOCKET_NAME = f".s.PGSQL.{PORT}"
LONGEST_SOCKET_PATH = 103  # macOS's limit, in bytes. Linux allows 107.


@contextmanager
def socket_folder(data: Path) -> Iterator[Path]:
    """Give `data`, or a short link to it if clients cannot use that path as a host."""
    path = str(data / SOCKET_NAME)
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH and path.isprintable() and "," not in path:
        yield data
        return
    # Not TMPDIR, which may have the same faults.
    with TemporaryDirectory(prefix="dibs-", dir="/tmp") as private:
        link = Path(private, "postgres")
        link.symlink_to(data)
        yield link


def data_source_name(sockets: Path) -> str:
    return f"postgresql://{SUPERUSER}@/postgres?host={quote(str(sockets))}&port={PORT}"


def listening_process(sockets: Path) -> int | None:
    """Ask the kernel who listens on the socket. 0 means a process in another container."""
    with socket.socket(socket.AF_UNIX) as client:
        client.settimeout(1)
        try:
            client.connect(str(sockets / SOCKET_NAME))
        except (FileNotFoundError, ConnectionRefusedError):
            return None
        if sys.platform == "linux":
            peer = client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
            return int(struct.unpack("3i", peer)[0])
        return client.getsockopt(0, 2)  # macOS's SOL_LOCAL and LOCAL_PEERPID.
