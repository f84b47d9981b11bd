"""Which ready tasks come first for an agent."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain, groupby, islice

from bot import globs
from bot.backlog import store
from bot.backlog.model import Task
from bot.backlog.store import Wish
from bot.claims.paths import Territory
from bot.conflicts import store as conflict_store
from bot.people import Agent
from bot.repo import Repo
from bot.store.database import Queries

LOOK_AHEAD = 100  # How many tasks are passed over, at most, for one that is clear of others.

_LABEL_PREFIX = re.compile(r"^[^:/]*[:/]+\s*")  # As in `area/auth` and `component: auth`.


class Crowding(IntEnum):
    CLEAR = 0
    SHARED = 1
    IN_CONFLICT = 2


async def best(db: Queries, repo: Repo, agent: Agent, wish: Wish, count: int = 1) -> list[int]:
    ready = await store.ready(db, repo.id, wish, count)
    crowding = await _crowding(db, repo, agent, ready)
    if any(map(crowding, ready)):
        ready = await store.ready(db, repo.id, wish, count + LOOK_AHEAD)
        crowding = await _crowding(db, repo, agent, ready)
    return [task.number for task in islice(_clear_first(ready, crowding), count)]


async def _crowding(
    db: Queries, repo: Repo, agent: Agent, tasks: Sequence[Task]
) -> Callable[[Task], Crowding]:
    paths = {task.number: _paths(task, repo.config.components) for task in tasks}
    if not any(paths.values()):
        return lambda task: Crowding.CLEAR
    territory = await Territory.around(db, repo.id, agent, chain.from_iterable(paths.values()))
    disputed = {path for each in await conflict_store.listed(db, repo.id) for path in each.paths}

    @cache
    def crowding_at(path: str) -> Crowding:
        if globs.matching(path, disputed):
            return Crowding.IN_CONFLICT
        # A stranger's pull request, whose paths are not named, is in nobody's way.
        taken = any(overlap.theirs for overlap in territory.overlaps([path]))
        return Crowding.SHARED if taken else Crowding.CLEAR

    return lambda task: max(map(crowding_at, paths[task.number]), default=Crowding.CLEAR)


def _clear_first(tasks: Sequence[Task], crowding: Callable[[Task], Crowding]) -> Iterator[Task]:
    """Within each priority."""
    for _, peers in groupby(tasks, key=lambda task: task.priority):
        crowded = []
        for task in peers:
            if crowding(task):
                crowded.append(task)
            else:
                yield task
        yield from sorted(crowded, key=crowding)


def _paths(task: Task, components: Mapping[str, Sequence[str]]) -> list[str]:
    names = {*task.labels, *(_LABEL_PREFIX.sub("", label) for label in task.labels)}
    named = (patterns for name, patterns in components.items() if name.lower() in names)
    return [*task.paths, *(glob for patterns in named for glob in patterns)]
