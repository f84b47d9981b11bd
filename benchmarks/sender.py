"""Sends webhooks with so little work of its own that the receiver is what gets measured."""

import asyncio
import re
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing

from yarl import URL

from benchmarks.rig import Webhook


@asynccontextmanager
async def connected(server: str) -> AsyncIterator[Callable[[Webhook], Awaitable[None]]]:
    """One connection, on which each webhook goes with a new delivery id and awaits its 2xx."""
    url = URL(server)
    reader, writer = await asyncio.open_connection(url.host, url.port)

    async def send(webhook: Webhook) -> None:
        head = (
            f"POST /webhook HTTP/1.1\r\nHost: {url.host}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(webhook.body)}\r\nX-GitHub-Delivery: {uuid.uuid4()}\r\n"
            f"X-GitHub-Event: {webhook.event}\r\nX-Hub-Signature-256: {webhook.signature}\r\n\r\n"
        )
        writer.write(head.encode() + webhook.body)
        answer = await reader.readuntil(b"\r\n\r\n")
        if not answer.startswith(b"HTTP/1.1 2"):
            raise SystemExit(answer.decode())
        if length := re.search(rb"content-length: (\d+)", answer.lower()):
            await reader.readexactly(int(length[1]))

    with closing(writer):
        yield send
