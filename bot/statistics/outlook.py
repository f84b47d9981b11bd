"""Where each queued pull request stands, and when it will probably land."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from bot.queue import holds, planner, store, wording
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
    held = await holds.read(queue)
    buildable = {id: entry for id, entry in queue.entries.items() if held.allow(entry)}
    estimates = await _estimates(queue, list(buildable.values())) if buildable else {}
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
            _held_up(entry, held),
            datetime.fromtimestamp(estimates[entry.id], UTC) if entry.id in estimates else None,
        )
        for entry in sorted(queue.entries.values(), key=lambda entry: entry.rank)
    ]
    red = wording.red_base(branch, queue.state.red) if queue.state.red else None
    return Outlook(branch, await store.pause_reason(repo.db, repo.id, branch), red, places)


def _held_up(entry: Entry, held: holds.Holds) -> str | None:
    if waiting_for := held.gates.get(entry.id) or entry.progress.waiting_for:
        return f"Waiting for {waiting_for}."
    return entry.progress.rest.reason if entry.progress.rest else held.halted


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
