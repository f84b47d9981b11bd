"""Where each queued pull request stands, and when it will probably land."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.queue import planner, store, wording
from bot.queue.model import Entry
from bot.queue.situation import situation
from bot.queue.working import Queue
from bot.repo import Repo
from bot.statistics import history

ESTIMATES_KEPT_FOR = timedelta(seconds=30)


@dataclass(frozen=True)
class Place:
    entry: Entry
    builds: list[int]  # The running ones that it is in.
    suspect: bool
    held_up: str | None  # Markdown.
    lands_at: datetime | None


@dataclass(frozen=True)
class Outlook:
    branch: str
    paused: str | None  # Markdown, as is the next.
    red: str | None
    places: list[Place]


async def of_every_queue(repo: Repo) -> list[Outlook]:
    """The default branch's comes first, even when it is empty."""
    others = await repo.db.column(
        str,
        """SELECT branch FROM entries WHERE repository = $1
           UNION SELECT branch FROM queues WHERE repository = $1 AND paused IS NOT NULL
           ORDER BY branch""",
        repo.id,
    )
    branches = dict.fromkeys([repo.record.default_branch, *others])
    return [await _outlook(repo, branch) for branch in branches]


async def _outlook(repo: Repo, branch: str) -> Outlook:
    queue = await Queue.load(repo, branch)
    buildable = [e for e in queue.entries.values() if e.progress.checks_running or not _held_up(e)]
    estimates = await _estimates(queue, buildable) if buildable else {}
    suspects = set(await history.suspects(repo.db, repo.id, branch))
    builds = defaultdict(list)
    for build in queue.running:
        for member in build.members:
            builds[member.entry].append(build.id)
    places = [
        Place(
            entry,
            builds[entry.id],
            entry.id in suspects,
            _held_up(entry),
            datetime.fromtimestamp(estimates[entry.id], UTC) if entry.id in estimates else None,
        )
        for entry in sorted(queue.entries.values(), key=lambda entry: entry.rank)
    ]
    red = wording.red_base(branch, queue.state.red) if queue.state.red else None
    return Outlook(branch, await store.pause_reason(repo.db, repo.id, branch), red, places)


def _held_up(entry: Entry) -> str | None:
    """As its status comment has it. That of one which is moving may be half an hour old."""
    status = entry.progress.status
    if status is None:
        return "Just queued."
    return None if status.moving else status.text


async def _estimates(queue: Queue, buildable: list[Entry]) -> dict[int, float]:
    """All who look at the queue in one state share one forecast."""
    state = (
        tuple((entry.id, entry.priority, entry.progress.waiting_for) for entry in buildable),
        tuple((build.id, build.state, build.outdated) for build in queue.builds),
    )
    return await queue.repo.app.recall(
        (queue.repo.id, "estimates", queue.branch, hash(state)),
        lambda: asyncio.to_thread(planner.estimate, situation(queue, buildable)),
        ESTIMATES_KEPT_FOR,
    )
