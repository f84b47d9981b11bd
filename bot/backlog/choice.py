"""Which ready tasks come first for an agent."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, islice

from bot.backlog import store
from bot.backlog.model import Task
from bot.backlog.store import Wish
from bot.claims.paths import Territory
from bot.people import Agent
from bot.repo import Repo
from bot.store.database import Queries

LOOK_AHEAD = 100  # How many tasks are passed over, at most, for one that is clear of others.

_LABEL_PREFIX = re.compile(r"^[^:/]*[:/]+\s*")  # As in `area/auth` and `component: auth`.


async def best(db: Queries, repo: Repo, agent: Agent, wish: Wish, count: int = 1) -> list[int]:
    territory = await Territory.around(db, repo.id, agent)
    ahead = LOOK_AHEAD if territory.claims or territory.pulls else 0
    ready = await store.ready(db, repo.id, wish, count + ahead)
    ranked = clear_first(ready, territory, repo.config.components)
    return [task.number for task in islice(ranked, count)]


def clear_first(
    tasks: Sequence[Task], territory: Territory, components: Mapping[str, Sequence[str]]
) -> Iterator[Task]:
    """Within each priority. A stranger's pull request, which names no paths, is in nobody's way."""
    for _, peers in groupby(tasks, key=lambda task: task.priority):
        crowded = []
        for task in peers:
            if any(overlap.theirs for overlap in territory.overlaps(_paths(task, components))):
                crowded.append(task)
            else:
                yield task
        yield from crowded


def _paths(task: Task, components: Mapping[str, Sequence[str]]) -> list[str]:
    names = {*task.labels, *(_LABEL_PREFIX.sub("", label) for label in task.labels)}
    named = (globs for name, globs in components.items() if name.lower() in names)
    return [*task.paths, *(glob for globs in named for glob in globs)]
