"""GitHub Actions workflow runs."""

import logging
from collections.abc import AsyncIterator

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.pacing import Urgency
from bot.github.remote import Remote

log = logging.getLogger(__name__)


class Workflow(Struct, frozen=True):
    id: int
    name: str
    path: str
    state: str

    @property
    def file(self) -> str:
        return self.path.rpartition("/")[2]


class _Repository(Struct, frozen=True):
    id: int


class Run(Struct, frozen=True):
    id: int
    html_url: str
    status: str | None
    conclusion: str | None
    name: str | None = None
    run_number: int = 0  # Counts its workflow's runs. A rerun keeps it.
    event: str = ""
    head_branch: str | None = None
    head_repository: _Repository | None = None


async def read(remote: Remote, run: int) -> Run:
    return await remote.get("/actions/runs/{id}", Run, id=run)


async def workflows(remote: Remote) -> list[Workflow]:
    found = remote.each("/actions/workflows", Workflow, key="workflows")
    return [workflow async for workflow in found if workflow.state != "deleted"]


def of_workflow(remote: Remote, workflow: int, branch: str | None = None) -> AsyncIterator[Run]:
    """Newest first."""
    path = "/actions/workflows/{id}/runs{?branch}"
    return remote.each(path, Run, key="workflow_runs", id=workflow, branch=branch)


async def going(remote: Remote, sha: str) -> list[int]:
    found = remote.each("/actions/runs{?head_sha}", Run, key="workflow_runs", head_sha=sha)
    return [run.id async for run in found if run.status != "completed"]


async def cancel(remote: Remote, run: int) -> None:
    try:
        await remote.write(
            "POST", "/actions/runs/{id}/cancel", urgency=Urgency.LANDING, repeatable=True, id=run
        )
    except Rejected as refusal:
        if refusal.status != 409:  # That means it has ended. Anything else only wastes CI.
            log.warning("Run %d of %s could not be cancelled: %s", run, remote.name, refusal)
