"""`dibs claim` as a whole process, run in a clone: `python -m benchmarks.cli`."""

import asyncio
import os
import sys
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from time import perf_counter

import uvloop

from benchmarks.rig import running, spread
from handlers.playground import REPOSITORY

CLAIMS = 50
DIBS = Path(sys.executable).with_name("dibs")


async def timed(*words: str | Path, folder: str, environment: dict[str, str]) -> float:
    start = perf_counter()
    process = await asyncio.create_subprocess_exec(
        *words, cwd=folder, env=environment, stdout=DEVNULL
    )
    if await process.wait():
        raise SystemExit(f"{words} failed.")
    return perf_counter() - start


def processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


async def main() -> None:
    async with running() as rig:
        with TemporaryDirectory() as folder:
            environment = {
                "PATH": os.environ["PATH"],
                "DIBS_URL": rig.webhook_url.removesuffix("/webhook"),
                "GH_TOKEN": rig.writer.token,
            }

            async def run(*words: str | Path) -> float:
                return await timed(*words, folder=folder, environment=environment)

            await run("git", "clone", "--quiet", f"{rig.github.api_url}/{REPOSITORY}.git", ".")
            tasks = [await rig.writer.open_issue("Fix it") for _ in range(CLAIMS)]
            before = processor_seconds()
            claims = [await run(DIBS, "claim", str(task), "--as", f"a{task}") for task in tasks]
            each = (processor_seconds() - before) / CLAIMS
            bare = [await run(sys.executable, "-c", "pass") for _ in range(CLAIMS)]
    print(f"{CLAIMS} runs of `dibs claim`: {spread(claims)}; {each * 1000:.0f} ms of CPU each")
    print(f"Python doing nothing: {spread(bare)}")


if __name__ == "__main__":
    uvloop.run(main())
