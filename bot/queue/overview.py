"""The queues as `status` shows them."""

from dataclasses import dataclass
from typing import Any

from bot.commands import results
from bot.markdown import code
from bot.queue import store, wording
from bot.queue.model import PRIORITIES
from bot.repo import Repo

_PRIORITY_NAMES: dict[int, Any] = {priority: name for name, priority in PRIORITIES.items()}


@dataclass(frozen=True)
class Queues:
    lines: list[str]
    entries: tuple[results.Entry, ...]
    paused: tuple[str, ...]


async def overview(repo: Repo) -> Queues:
    queued = sorted(await store.entries(repo.db, repo.id), key=lambda e: (e.branch, e.rank))
    lines, paused = [], await store.pauses(repo.db, repo.id)
    for branch in dict.fromkeys([repo.record.default_branch, *(e.branch for e in queued), *paused]):
        if reason := paused.get(branch):
            lines.append(f"- {code(branch)}: {wording.paused(reason)}")
        builds = [row.build for row in await store.builds(repo.db, repo.id, branch)]
        lines += [wording.running(branch, build) for build in builds if build.state == "running"]
    entries = tuple(
        results.Entry(
            entry.number,
            entry.branch,
            _PRIORITY_NAMES[entry.priority],
            entry.queued_at,
            entry.progress.status.text if entry.progress.status else "Just queued.",
        )
        for entry in queued
    )
    lines += [f"- #{entry.pull}: {entry.status}" for entry in entries]
    return Queues(lines, entries, tuple(paused))
