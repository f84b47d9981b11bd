"""What the planner is told, and what it answers. Times are in seconds."""

from msgspec import Struct


class Pull(Struct, frozen=True, omit_defaults=True):
    """A pull request that may be built. One whose head moves comes back under a new id."""

    id: int
    queued_at: float
    priority: int = 0  # -1 low, 0 normal, 1 high.
    may_land: bool = True  # False while its own checks are still running.
    conflicts: frozenset[int] = frozenset()  # Those it cannot be built with.
    neighbours: frozenset[int] = frozenset()  # Those that change a file that it changes.
    lines: int | None = None  # How many it changes.
    behind: int | None = None  # How many of the base's commits it lacks.


class Build(Struct, frozen=True, omit_defaults=True):
    """A test of its members on top of the base as it stood when the build started.

    With no members it tests the base alone. One that has ended is reported until the planner has
    seen it, and then for as long as any of its members is queued.
    """

    id: int
    members: tuple[int, ...]
    started_at: float
    landable: bool  # All that has landed since is among its members, and the rest are queued.
    ended_at: float | None = None
    passed: bool | None = None


class Landing(Struct, frozen=True):
    pull: int
    at: float


class Memory(Struct, frozen=True):
    """What the planner has learnt of a repository. Its caller keeps it from plan to plan."""


class Situation(Struct, frozen=True, omit_defaults=True):
    now: float
    slots: int
    pulls: tuple[Pull, ...]
    builds: tuple[Build, ...]
    landed: tuple[Landing, ...] = ()  # In order, back to the oldest pull's arrival or further.
    untested_since: float | None = None  # When the base came to a tip that no build had passed.
    memory: Memory = Memory()


class Ejection(Struct, frozen=True):
    pull: int
    builds: tuple[int, ...]  # The failures that point at it, the most telling first.
    clashes_with: tuple[int, ...] = ()


class Plan(Struct, frozen=True, omit_defaults=True):
    """Carried out in this order. After a landing or an ejection, the planner is asked again."""

    land: int | None = None
    eject: tuple[Ejection, ...] = ()
    cancel: tuple[int, ...] = ()
    start: tuple[tuple[int, ...], ...] = ()
    red_base: int | None = None  # The build which showed that the base fails on its own.
    suspects: tuple[int, ...] = ()
    wake_at: float | None = None  # When to ask again if nothing has happened.
    memory: Memory = Memory()
