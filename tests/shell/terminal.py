"""An agent's shell, in a clone of the sandbox's repository."""

import asyncio
import json
import shlex
import sys
from contextlib import asynccontextmanager, chdir
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE

from click.testing import CliRunner

from handlers.cli import main
from tests.caller import Answer

DIBS = Path(sys.executable).with_name("dibs")


@dataclass(frozen=True)
class Shell:
    world: object
    folder: Path

    def cd(self, folder):
        return replace(self, folder=self.folder / folder)

    async def run(self, line, exits=0):
        """In a thread of this process, which is quicker than a new one."""
        with chdir(self.folder):
            result = await asyncio.to_thread(
                CliRunner().invoke, main, shlex.split(line), catch_exceptions=False
            )
        assert result.exit_code == exits, result.output
        await self.world.settle()
        return result

    async def __call__(self, line, exits=0):
        return json.loads((await self.run(f"{line} --json", exits)).stdout, object_hook=Answer)

    async def start(self, words):
        return self.cd((await self(f"start {words}")).path)

    @asynccontextmanager
    async def process(self, line):
        words = shlex.split(line)
        process = await asyncio.create_subprocess_exec(
            DIBS, *words, cwd=self.folder, stdout=PIPE, stderr=PIPE
        )
        try:
            yield process
        finally:
            if process.returncode is None:
                process.kill()
            await process.wait()

    async def git(self, *words):
        git = await asyncio.create_subprocess_exec("git", *words, cwd=self.folder, stdout=PIPE)
        output, _ = await git.communicate()
        assert git.returncode == 0
        return output.decode().strip()

    async def commit(self, name="work.txt"):
        (self.folder / name).write_text("new\n")
        await self.git("add", "--all")
        await self.git("commit", "--quiet", "-m", f"Add {name}")

    async def branches(self):
        return (await self.git("branch", "--format=%(refname:short)")).split()
