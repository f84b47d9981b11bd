"""One job of a run, and the running of its steps."""

import asyncio
import os
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from subprocess import DEVNULL, STDOUT
from tempfile import TemporaryDirectory, TemporaryFile

from bot.sandbox.ci.expressions import WorkflowError, holds, interpolate
from bot.sandbox.ci.workflows import JobSpec
from bot.sandbox.git import GIT_ENVIRONMENT
from bot.sandbox.model import CheckRun, Json

_CHECKOUT = (
    'git clone -q --shared --no-checkout --template= -- "$1" . && git checkout -q --detach "$2"'
)
_LOG_TAIL = 10_000


@dataclass(eq=False, repr=False)
class Job:
    name: str
    workflow: str
    event: str
    sha: str  # The commit under test: for a pull request, its test merge.
    run_id: int
    pull: int | None
    branch: str | None
    check: CheckRun
    spec: JobSpec
    context: Json  # What expressions can read.

    def __repr__(self) -> str:
        return f"<Job {self.name} of run {self.run_id} on {self.branch}>"

    @cached_property
    def files(self) -> dict[str, str]:
        git = self.check.suite.repo.git
        texts = {
            path: git.text(self.sha, path) for path, _ in git.entries(self.sha, recursive=True)
        }
        return {path: text for path, text in texts.items() if text is not None}


async def run_steps(job: Job, root: Path) -> str:
    """Run the `run` steps in a fresh checkout, keep their output, and return the conclusion."""
    with TemporaryDirectory(prefix="job-", dir=root) as home, TemporaryFile() as log:
        try:
            passed = await _run_steps(job, Path(home), log.fileno())
        except (WorkflowError, OSError) as error:
            passed = False
            os.write(log.fileno(), str(error).encode())
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL))
        job.check.output["text"] = log.read().decode(errors="replace") or None
    return "success" if passed else "failure"


async def _run_steps(job: Job, home: Path, log: int) -> bool:
    workspace = home / "checkout"
    workspace.mkdir()
    github = job.context["github"]
    machine = {
        **GIT_ENVIRONMENT,
        **{f"GITHUB_{key.upper()}": value for key, value in github.items() if key != "event"},
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(workspace),
        "CI": "true",
        "HOME": str(home),
        "LANG": "C.UTF-8",
    }
    origin = str(job.check.suite.repo.path)
    if not await _bash([_CHECKOUT, "checkout", origin, job.sha], workspace, machine, log):
        return False

    results: list[str | None] = []
    for step in job.spec.steps:
        declared = {**job.context["env"], **job.spec.env, **step.env}
        variables = {name: interpolate(value, job.context) for name, value in declared.items()}
        context = {**job.context, "env": variables}
        if step.run is not None and holds(step.condition, context, results):
            script, folder = interpolate(step.run, context), workspace / step.working_directory
            passed = await _bash([script], folder, machine | variables, log)
            results.append("success" if passed or step.continue_on_error else "failure")
    return "failure" not in results


async def _bash(script: list[str], folder: Path, variables: Mapping[str, str], log: int) -> bool:
    process = await asyncio.create_subprocess_exec(
        *("bash", "--noprofile", "--norc", "-ec", "--", *script),
        cwd=folder,
        env=variables,
        stdin=DEVNULL,
        stdout=log,
        stderr=STDOUT,
        start_new_session=True,
    )
    try:
        return await process.wait() == 0
    finally:
        # The step leads its own process group, so this also ends whatever it left running.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
