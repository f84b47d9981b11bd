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


async def read(remote: Remote, run: int) -> Run:
    return await remote.get("/actions/runs/{id}", Run, id=run)


async def cancel_all(remote: Remote, sha: str) -> None:
    """Stop a commit's unfinished runs."""
    async for run in remote.each(
        "/actions/runs{?head_sha}", Run, key="workflow_runs", head_sha=sha
    ):
        if run.status != "completed":
            await _cancel(remote, run.id)


async def _cancel(remote: Remote, run: int) -> None:
    try:
        await remote.write(
            "POST", "/actions/runs/{id}/cancel", urgency=Urgency.LANDING, repeatable=True, id=run
        )
    except Rejected as refusal:
        if refusal.status != 409:  # It ended meanwhile.
            raise
