"""GitHub Actions workflow runs."""

import logging

from msgspec import Struct

from bot.github.errors import Rejected
from bot.github.pacing import Urgency
from bot.github.remote import Remote

log = logging.getLogger(__name__)


class Run(Struct, frozen=True):
    id: int
    html_url: str
    status: str | None
    conclusion: str | None
    name: str | None = None


async def read(remote: Remote, run: int) -> Run:
    return await remote.get("/actions/runs/{id}", Run, id=run)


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
