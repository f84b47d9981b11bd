"""What the planner is told, and what it answers. Times are in seconds."""

from msgspec import Struct


class Pull(Struct, frozen=True):
    """A pull request that may be built. One whose head moves comes back under a new id."""

    id: int
    queued_at: float
    may_land: bool = True  # False while its own checks are still running.
    conflicts: frozenset[int] = frozenset()  # Those it cannot be built with.


class Build(Struct, frozen=True):
    """A test of its members on top of the base as it stood when the build started."""

    id: int
    members: tuple[int, ...]
    started_at: float
    landable: bool  # All that has landed since is among its members, and the rest are queued.
    ended_at: float | None = None
    passed: bool | None = None


class Situation(Struct, frozen=True):
    now: float
    slots: int
    pulls: tuple[Pull, ...]
    builds: tuple[Build, ...]


class Ejection(Struct, frozen=True):
    pull: int
    builds: tuple[int, ...]  # The failures that point at it, the most telling first.


class Plan(Struct, frozen=True):
    """After a landing or an ejection, the planner is asked again."""

    land: int | None = None
    eject: tuple[Ejection, ...] = ()
    cancel: tuple[int, ...] = ()
    start: tuple[tuple[int, ...], ...] = ()
