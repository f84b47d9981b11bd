"""What the planner is told, and what it answers. Times are in seconds."""

from msgspec import Struct

Members = tuple[int, ...]  # The pull requests of a build, in the order in which they would land.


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
    members: Members
    started_at: float
    landable: bool  # All that has landed since is among its members, and the rest are queued.
    ended_at: float | None = None
    passed: bool | None = None


class Landing(Struct, frozen=True):
    pull: int
    at: float


class Tally(Struct, frozen=True, array_like=True):
    """The count, sum and sum of squares of some observations, of which the older ones fade."""

    count: float = 0.0
    total: float = 0.0
    squares: float = 0.0


class Tip(Struct, frozen=True, array_like=True):
    """A landing, placed among the builds by their ids, since many things share an instant."""

    build: int  # The one that landed.
    after: int  # The newest build at that moment: every later one stands on this tip.
    first_pull: int


class Memory(Struct, frozen=True, omit_defaults=True):
    """What the planner has learnt of a repository. Its caller keeps it from plan to plan."""

    pass_times: Tally = Tally()  # Logarithms of seconds.
    failure_times: Tally = Tally()
    bad_pulls: Tally = Tally()  # 1 for each one ejected, 0 for each one landed.
    accused: int = 0  # How many of those still queued have been in a failure,
    guilty: int = 0  # and how many of them are thought to be bad.
    flakes: Tally = Tally()  # 1 for each sound build that failed, 0 for each that passed.
    counted: tuple[int, ...] = ()  # The ended builds that the tallies already hold.
    ejected: tuple[int, ...] = ()  # For as long as a build holds them.
    tips: tuple[Tip, ...] = ()
    newest_build: int = 0
    excused: int = 0  # Failures up to this build may be a red base's doing.
    last_pass_at: float | None = None
    failures_in_a_row: int = 0
    settled: int = 0  # A checksum of the state for which builds were last chosen.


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
    start: tuple[Members, ...] = ()
    red_base: int | None = None  # The build which showed that the base fails on its own.
    suspects: tuple[int, ...] = ()
    wake_at: float | None = None  # When to ask again if nothing has happened.
    memory: Memory = Memory()
