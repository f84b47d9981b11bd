"""The ways in. Each sends one command, and returns once it has been answered or committed."""

import asyncio
import json
import os
import re
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any

import httpx
import msgspec

from benchmarks.commands.shop import Shop
from benchmarks.rig import DIBS
from bot.commands import parameters, syntax
from bot.commands.declare import Command, Way
from handlers.playground import REPOSITORY

AGENT = "timer"


def parse(line: str) -> tuple[type[Command], dict[str, Any]]:
    """The command, and the arguments that the line gives it."""
    kind, words = syntax.find(shlex.split(line))
    with parameters.parser(kind, Way.HTTP).make_context(kind.name, words) as context:
        arguments = msgspec.to_builtins(parameters.build(kind, context.params))
    return kind, {name: value for name, value in arguments.items() if value}


class Shell:
    """A clone of the repository, with the settings that an agent has."""

    def __init__(self, shop: Shop) -> None:
        rig = shop.rig
        self.clone = rig.folder / "clone"
        self.environment = {
            "PATH": f"{DIBS.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(rig.folder),
            "DIBS_URL": rig.servers[0],
            "DIBS_AGENT": AGENT,
            "GH_TOKEN": rig.writer.token,
        }

    async def start(self, line: str, folder: Path | None = None, **streams: int) -> Any:
        return await asyncio.create_subprocess_exec(
            *shlex.split(line), cwd=folder or self.clone, env=self.environment, **streams
        )

    async def run(self, line: str, folder: Path | None = None) -> str:
        process = await self.start(line, folder, stdout=PIPE, stderr=STDOUT)
        output = (await process.communicate())[0].decode()
        assert process.returncode == 0, f"{line}: {output}"
        return output


@dataclass
class Ways:
    shop: Shop
    shell: Shell
    tools: asyncio.subprocess.Process
    browser: httpx.AsyncClient
    csrf: str

    async def http(self, line: str) -> None:
        kind, arguments = parse(line)
        status, answer = await self.shop.rig.command(kind.name, agent=AGENT, **arguments)
        assert status == 200, f"{line}: {answer}"

    async def cli(self, line: str) -> None:
        if line.startswith("watch"):  # It would go on, so its first line is its answer.
            watcher = await self.shell.start(f"dibs {line}", stdout=PIPE)
            assert await watcher.stdout.readline()
            watcher.kill()
            await watcher.communicate()
        else:
            await self.shell.run(f"dibs {line}")

    async def mcp(self, line: str) -> None:
        kind, arguments = parse(line)
        name = kind.name.replace(" ", "_")
        answer = await _request(self.tools, "tools/call", name=name, arguments=arguments)
        assert not answer.get("isError"), f"{line}: {answer}"

    async def button(self, line: str, form: dict[str, str]) -> None:
        kind, arguments = parse(line)
        path = f"/r/{REPOSITORY}/do/{kind.name.replace(' ', '-')}"
        page = await self.browser.post(path, data=arguments | form | {"csrf": self.csrf})
        page.raise_for_status()

    async def comment(self, line: str, thread: int) -> None:
        body = f"/dibs {line} --as {AGENT}"
        await self._act(thread, "POST", "comments", body=body)

    async def label(self, name: str, thread: int, *, on: bool) -> None:
        if on:
            await self._act(thread, "POST", "labels", labels=[name])
        else:
            await self._act(thread, "DELETE", f"labels/{name}")

    async def _act(self, thread: int, method: str, path: str, **body: object) -> None:
        rig, repository = self.shop.rig, self.shop.repository.id
        done = "SELECT count(*) FROM acts WHERE repository = $1 AND thread = $2 AND done"
        before = await rig.db.value(done, repository, thread)
        await rig.writer.call(method, f"/issues/{thread}/{path}", **body)
        await rig.until(f"SELECT ({done}) > $3", repository, thread, before, every=0.002)


@asynccontextmanager
async def opened(shop: Shop) -> AsyncIterator[Ways]:
    rig, shell = shop.rig, Shell(shop)
    await shell.run(f"git clone --quiet {shop.repository.clone_url} {shell.clone}", rig.folder)
    async with httpx.AsyncClient(base_url=rig.servers[0], trust_env=False, timeout=60) as browser:
        away = await browser.get("/auth/login")
        await browser.get(rig.github.authorize(away.headers["Location"], rig.writer.login))
        csrf = re.findall('name="csrf" value="([^"]+)"', (await browser.get("/")).text)[0]
        tools = await shell.start("dibs mcp", stdin=PIPE, stdout=PIPE, limit=2**26)
        try:
            await _request(
                tools,
                "initialize",
                protocolVersion="2025-06-18",
                capabilities={},
                clientInfo={"name": AGENT, "version": "1"},
            )
            _send(tools, method="notifications/initialized")
            yield Ways(shop, shell, tools, browser, csrf)
        finally:
            tools.kill()
            await tools.wait()


async def _request(tools: asyncio.subprocess.Process, method: str, **params: object) -> Any:
    """By hand, since the library's client would add its own checking of each answer to the time."""
    _send(tools, id=1, method=method, params=params)
    return json.loads(await tools.stdout.readline())["result"]


def _send(tools: asyncio.subprocess.Process, **message: object) -> None:
    tools.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
