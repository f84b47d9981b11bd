"""GitHub Actions workflow runs."""

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.pacing import Urgency
from bot.github.remote import Remote


class Run(Struct, frozen=True):
    id: int
    html_url: str
    status: str | None
    conclusion: str | None
    name: str | None = None


class _Step(Struct):
    conclusion: str | None


class _Job(Struct):
    id: int
    conclusion: str | None
    steps: list[_Step] = []


async def read(remote: Remote, run: int) -> Run:
    return await remote.get("/actions/runs/{id}", Run, id=run)


async def failed_without_running(remote: Remote, run: int) -> set[int]:
    """The jobs that failed though no step did, as when billing stops one or its runner is lost."""
    return {
        job.id
        async for job in remote.each("/actions/runs/{id}/jobs", _Job, key="jobs", id=run)
        if job.conclusion == "failure" and _Step("failure") not in job.steps
    }


async def cancel_all(remote: Remote, sha: str) -> None:
    """Stop a commit's unfinished runs."""
    async for run in remote.each(
        "/actions/runs{?head_sha}", Run, key="workflow_runs", head_sha=sha
    ):
        if run.status != "completed":
            await cancel(remote, run.id)


async def cancel(remote: Remote, run: int) -> None:
    try:
        await remote.write(
            "POST", "/actions/runs/{id}/cancel", urgency=Urgency.LANDING, repeatable=True, id=run
        )
    except Rejected as refusal:
        if refusal.status != 409:  # It ended meanwhile.
            raise
