from collections.abc import Mapping

from bot import tasks
from bot.backlog.store import Obstacle
from bot.markdown import code, series

STILL_READING = "Dibs is still reading this repository's issues. Ask again shortly."

# What is said of one issue, and of several.
_OBSTACLES: dict[Obstacle, tuple[str, str]] = {
    "filtered": ("does not fit the labels", "do not fit the labels"),
    "taken": ("is claimed", "are claimed"),
    "pull": ("has an open pull request", "have an open pull request"),
    "done": ("has a merged pull request", "have a merged pull request"),
    "assigned": ("is assigned to someone else", "are assigned to someone else"),
    "gated": ("is gated", "are gated"),
    "blocked": ("is blocked by an open issue", "are blocked by open issues"),
    "untrusted": ("is untrusted", "are untrusted"),
}


def nothing_ready(counts: Mapping[Obstacle, int]) -> str:
    if not counts:
        return "Nothing is ready: there are no open issues."
    reasons = (
        f"{count:,} {forms[count > 1]}"
        for obstacle, forms in _OBSTACLES.items()
        if (count := counts.get(obstacle))
    )
    remedy = " Someone with the triage role can vouch for an issue by labelling it."
    return f"Nothing is ready: of the open issues, {series(reasons)}." + (
        remedy if "untrusted" in counts else ""
    )


def task(name: str, title: str) -> str:
    return f"Next is {tasks.mention(name)}{f': {code(title)}' if title else ''}."


def offered(name: str, title: str) -> str:
    return f"{task(name, title)} This dry run claimed nothing."
