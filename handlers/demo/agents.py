"""An agent with a clone and a GitHub token, and nothing else."""

import asyncio
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from yarl import URL

from bot.sandbox.client import User


@dataclass
class Agent:
    name: str
    user: User
    folder: Path
    pull: int = 0

    async def clone(self, url: str) -> None:
        self.folder.mkdir(parents=True)
        await self.git(
            "clone", str(URL(url).with_user(self.name).with_password(self.user.token)), "."
        )

    async def push(self, title: str, files: Mapping[str, str]) -> None:
        for path, text in files.items():
            (self.folder / path).write_text(text)
        await self.git("add", ".")
        await self.git("commit", "--message", title)
        await self.git("push", "origin", f"HEAD:refs/heads/agent/{self.name}")

    async def open_draft(self, title: str, body: str = "") -> None:
        body = f"{body}\n\nAgent: {self.name}".strip()
        self.pull = await self.user.open_pull(f"agent/{self.name}", title, body=body, draft=True)

    async def files_on_main(self) -> dict[str, str]:
        await self.git("fetch", "origin", "main")
        paths = (await self.git("ls-tree", "-r", "--name-only", "origin/main")).splitlines()
        return {path: await self.git("show", f"origin/main:{path}") for path in paths}

    async def git(self, *arguments: str) -> str:
        identity = ("-c", f"user.name={self.name}", "-c", f"user.email={self.name}@agents.invalid")
        process = await asyncio.create_subprocess_exec(
            *("git", *identity, *arguments),
            cwd=self.folder,
            # The user's own git settings, such as signing or hooks, have no place in the demo.
            env={
                "PATH": os.environ["PATH"],
                "GIT_CONFIG_GLOBAL": os.devnull,
                "GIT_CONFIG_NOSYSTEM": "1",
            },
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        output, errors = await process.communicate()
        if process.returncode:
            raise RuntimeError(f"git {arguments[0]} failed: {errors.decode()}")
        return output.decode()
