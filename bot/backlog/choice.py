"""Which ready tasks come first for an agent."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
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
    ready = await store.ready(db, repo.id, wish, count)
    if not any(_paths(task, repo.config.components) for task in ready):
        return [task.number for task in ready]
    territory = await Territory.around(db, repo.id, agent)

    @cache
    def is_taken(path: str) -> bool:
        """A stranger's pull request, whose paths are not named, is in nobody's way."""
        return any(overlap.theirs for overlap in territory.overlaps([path]))

    def is_crowded(task: Task) -> bool:
        return any(map(is_taken, _paths(task, repo.config.components)))

    if any(map(is_crowded, ready)):
        ready = await store.ready(db, repo.id, wish, count + LOOK_AHEAD)
    return [task.number for task in islice(_clear_first(ready, is_crowded), count)]


def _clear_first(tasks: Sequence[Task], is_crowded: Callable[[Task], bool]) -> Iterator[Task]:
    """Within each priority."""
    for _, peers in groupby(tasks, key=lambda task: task.priority):
        crowded = []
        for task in peers:
            if is_crowded(task):
                crowded.append(task)
            else:
                yield task
        yield from crowded


def _paths(task: Task, components: Mapping[str, Sequence[str]]) -> list[str]:
    names = {*task.labels, *(_LABEL_PREFIX.sub("", label) for label in task.labels)}
    named = (globs for name, globs in components.items() if name.lower() in names)
    return [*task.paths, *(glob for globs in named for glob in globs)]
