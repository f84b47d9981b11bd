"""The check runs that Dibs itself reports."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from bot.github.pacing import Urgency
from bot.github.remote import Remote

GATES = "dibs"
CONFIG = "dibs config"
MAX_ANNOTATIONS = 50  # In one request.


class Report(Struct, frozen=True):
    name: str
    sha: str
    conclusion: Literal["success", "failure"] | None  # None: pending.
    title: str
    summary: str


class Annotation(Struct, frozen=True):
    path: str
    line: int
    message: str


async def send(
    remote: Remote,
    report: Report,
    *,
    replacing: int | None = None,
    annotations: Sequence[Annotation] = (),
) -> int:
    """Create a check run, or update a pending one. A repeat is harmless: the newest counts."""
    output: dict[str, object] = {"title": report.title, "summary": report.summary}
    if annotations:
        output["annotations"] = [
            {
                "path": each.path,
                "start_line": each.line,
                "end_line": each.line,
                "annotation_level": "failure",
                "message": each.message,
            }
            for each in annotations
        ]
    body: dict[str, object] = {
        "name": report.name,
        "output": output,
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
