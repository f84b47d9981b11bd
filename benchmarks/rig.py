"""A `dibs serve` process on a durable temporary database, with the sandbox as its GitHub."""

import asyncio
import os
import socket
import statistics
import sys
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
import httpx
import psutil
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.clock import Clock
from bot.commands.table import COMMANDS
from bot.sandbox import Sandbox
from bot.sandbox.client import User
from bot.store import database, jobs
from bot.store.database import Database
from bot.store.embedded import embedded_postgres
from handlers.api import contract
from handlers.playground import REPOSITORY, manifest

PATIENCE_SECONDS = 120
DIBS = Path(sys.executable).with_name("dibs")


@dataclass(frozen=True)
class Webhook:
    event: str
    signature: str
    body: bytes


@dataclass(frozen=True)
class Process:
    url: str
    pid: int

    @property
    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@dataclass(frozen=True)
class Rig:
    folder: Path
    github: Sandbox
    db: Database
    writer: User
    session: aiohttp.ClientSession
    servers: list[str] = field(default_factory=list)

    @property
    def webhook_url(self) -> str:
        return f"{self.servers[0]}/webhook"

    async def command(self, name: str, server: int = 0, **arguments: object) -> tuple[int, Any]:
        """Over HTTP, as the writer. `agent` is its name."""
        url = self.servers[server] + contract.path(COMMANDS[name], REPOSITORY)
        arguments["as"] = arguments.pop("agent", "")
        headers = {"Authorization": f"Bearer {self.writer.token}"}
        async with self.session.post(url, json=arguments, headers=headers) as reply:
            return reply.status, await reply.json()

    async def open_pull(self, branch: str) -> int:
        call = self.writer.call
        main = (await call("GET", "/git/ref/heads/main"))["object"]["sha"]
        await call("POST", "/git/refs", ref=f"refs/heads/{branch}", sha=main)
        await call("PUT", f"/contents/{branch}", branch=branch, message="Add", content="bmV3")
        return await self.writer.open_pull(branch, "Update")

    @asynccontextmanager
    async def intercepting(self) -> AsyncIterator[list[Webhook]]:
        """Collect the sandbox's webhooks, so that the benchmark decides when they are sent."""
        held: list[Webhook] = []

        async def hold(request: web.BaseRequest) -> web.Response:
            event, signature = (
                request.headers[h] for h in ("X-GitHub-Event", "X-Hub-Signature-256")
            )
            held.append(Webhook(event, signature, await request.read()))
            return web.Response()

        async with RawTestServer(hold) as server:
            before, self.github.webhook_url = self.github.webhook_url, str(server.make_url("/"))
            yield held
            await self.github.idle()
            self.github.webhook_url = before

    async def deliver(self, webhook: Webhook) -> None:
        headers = {
            "Content-Type": "application/json",
            "X-GitHub-Delivery": str(uuid.uuid4()),
            "X-GitHub-Event": webhook.event,
            "X-Hub-Signature-256": webhook.signature,
        }
        async with self.session.post(self.webhook_url, data=webhook.body, headers=headers) as reply:
            reply.raise_for_status()

    def cpu_seconds(self, *servers: Process) -> Counter[str]:
        """So far. Dibs's includes that of git."""
        pid_file = next((self.folder / "data").rglob("postmaster.pid"))
        postgres = psutil.Process(int(pid_file.read_text().split()[0]))
        parts = {
            "Dibs": [psutil.Process(server.pid) for server in servers],
            "PostgreSQL": [postgres, *postgres.children()],
            "the sandbox and its users": [psutil.Process()],
        }
        return Counter({name: sum(sum(p.cpu_times()[:4]) for p in parts[name]) for name in parts})

    async def idle(self) -> None:
        while self.github.busy or await jobs.busy(self.db, Clock().now()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)

    async def until(self, condition: str, *arguments: object, every: float = 0.001) -> None:
        while not await self.db.value(condition, *arguments):  # noqa: ASYNC110
            await asyncio.sleep(every)

    @asynccontextmanager
    async def serving(self, *command: object, **environment: str) -> AsyncIterator[Process]:
        """Run a server as the sandbox's app. Dibs and Probot read the same variables."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        app = self.github.app
        settings = {
            "PATH": os.environ["PATH"],
            "XDG_CACHE_HOME": str(self.folder),
            "LOG_LEVEL": "warn",
            "DATABASE_URL": self.db.url,
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "GHE_PROTOCOL": "http",
            "GHE_HOST": self.github.api_url.removeprefix("http://"),
            "APP_ID": str(app.id),
            "PRIVATE_KEY": app.private_key,
            "WEBHOOK_SECRET": app.webhook_secret,
        } | environment
        log = DEVNULL if settings["LOG_LEVEL"] == "info" else None
        process = await asyncio.create_subprocess_exec(
            *map(str, command), env=settings, stdout=log, stderr=log
        )
        try:
            if "worker" not in command:
                await _until_listening(port)
            yield Process(f"http://127.0.0.1:{port}", process.pid)
        finally:
            process.kill()  # An orderly stop would wait for its paced writes.
            await process.wait()


@asynccontextmanager
async def running(processes: int = 1, patience: float = PATIENCE_SECONDS) -> AsyncIterator[Rig]:
    async with prepared(patience) as rig, AsyncExitStack() as stack:
        for _ in range(processes):
            rig.servers.append((await stack.enter_async_context(rig.serving(DIBS, "serve"))).url)
        rig.github.webhook_url = rig.webhook_url
        await rig.until("SELECT adopted FROM repositories")
        yield rig


@asynccontextmanager
async def prepared(patience: float = PATIENCE_SECONDS) -> AsyncIterator[Rig]:
    """With no Dibs running yet."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="dibs-")))
        database_url = await enter(embedded_postgres(folder / "data"))
        db = await enter(database.connect(database_url))
        github = await enter(Sandbox(folder / "github", manifest()))
        token = github.add_user("writer")
        await github.add_repository(REPOSITORY, roles={"writer": "write"})
        github.install("acme", [REPOSITORY])
        http = await enter(httpx.AsyncClient(trust_env=False))
        writer = User(http, f"{github.api_url}/repos/{REPOSITORY}", "writer", token)
        await enter(asyncio.timeout(patience))
        yield Rig(folder, github, db, writer, await enter(aiohttp.ClientSession()))


async def _until_listening(port: int) -> None:
    while True:
        try:
            (await asyncio.open_connection("127.0.0.1", port))[1].close()
            return
        except ConnectionError:
            await asyncio.sleep(0.05)


def spread(seconds: list[float]) -> str:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    figures = {"p50": cuts[49], "p95": cuts[94], "max": max(seconds)}
    return ", ".join(f"{name} {value * 1000:.1f} ms" for name, value in figures.items())
