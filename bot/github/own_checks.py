"""The check runs that Dibs itself reports."""

from typing import Literal

from msgspec import Struct

from bot.github.pacing import Urgency
from bot.github.remote import Remote

GATES = "dibs"
CONFIG = "dibs config"


class Report(Struct, frozen=True):
    name: str
    sha: str
    conclusion: Literal["success", "failure"] | None  # None: pending.
    title: str
    summary: str


async def send(remote: Remote, report: Report, *, replacing: int | None = None) -> int:
    """Create a check run, or update a pending one. A repeat is harmless: the newest counts."""
    body: dict[str, object] = {
        "name": report.name,
        "output": {"title": report.title, "summary": report.summary},
        "status": "completed" if report.conclusion else "in_progress",
    }
    if report.conclusion:
        body["conclusion"] = report.conclusion
    if replacing:
        method, path = "PATCH", f"/check-runs/{replacing}"
    else:
        method, path, body["head_sha"] = "POST", "/check-runs", report.sha
    sent = await remote.write(method, path, body, urgency=Urgency.NOTICE, repeatable=True)
    return int(sent["id"])
