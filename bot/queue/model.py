"""What a branch's queue remembers between turns."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from bot.config.schema import QueueConfig
from bot.github.checks import Check
from bot.github.pulls import Standing
from bot.queue.planner.model import Memory

PRIORITIES = {"low": -1, "normal": 0, "high": 1}


class Rest(Struct, frozen=True):
    """Its builds come to nothing, through no fault of its own, so it sits out for a while."""

    until: datetime
    reason: str


class Fit(Struct, frozen=True):
    """How a head merges into one tip of the base."""

    tip: str
    files: frozenset[str]
    lines: int
    behind: int


class Status(Struct, frozen=True):
    text: str
    gist: str  # The comment is edited when this changes, not for a new place or estimate.
    builds: tuple[int, ...]
    at: datetime
    moving: bool = False


class Progress(Struct, omit_defaults=True):
    """What the queue has worked out about an entry."""

    waiting_for: str | None = "a first look"
    checks_running: bool = False  # It waits for nothing else, so it may be built already.
    has_ci: bool = False
    expects: tuple[str, ...] = ()  # Its own checks that its candidates should also get.
    workflows: tuple[str, ...] = ()  # Those of them that `pull_request` started.
    proven: bool = False  # Its own checks are as good as a build, if it holds the base's tip.
    excused: frozenset[Check] = frozenset()  # Its own checks that failed while the base was red.
    blocked: bool = False  # GitHub hints that it would refuse the merge.
    fork: bool = False
    updated_at: datetime | None = None  # When Dibs asked GitHub to bring it up to date.
    fit: Fit | None = None
    conflicts: set[int] = field(default_factory=set)
    void_builds: int = 0
    rest: Rest | None = None
    status: Status | None = None


class Ticket(Struct, kw_only=True):
    """What was asked for."""

    number: int
    branch: str  # Where it lands.
    base: str  # Its own base: in a stack, its parent's branch.
    parent: int | None
    head: str
    pinned: bool  # Only this head was vouched for, so a push takes it out.
    priority: int
    queued_by: str
    queued_at: datetime
    standing: Standing | None  # If the command had it to hand, the first review can do with it.


class Entry(Ticket, kw_only=True):
    """One head of one pull request. A push makes a new entry that keeps the old one's place."""

    id: int
    hints: int
    progress: Progress

    @property
    def member(self) -> "Member":
        return Member(self.id, self.number, self.head)

    @property
    def rank(self) -> tuple[int, datetime, int]:
        return -self.priority, self.queued_at, self.id


class Member(Struct, frozen=True):
    entry: int
    number: int
    head: str


class Build(Struct):
    id: int
    members: tuple[Member, ...]
    base: str
    sha: str
    tree: str
    branch: str | None  # None: the pull request's own checks stand for a build.
    started_at: datetime
    state: Literal["starting", "running", "passed", "failed"] = "starting"
    no_ci: bool = False  # It has no workflows, and none of its members had a check.
    look_at: datetime | None = None  # When to read its checks if no event has come.
    ended_at: datetime | None = None
    failure: Check | None = None
    landed: set[int] = field(default_factory=set)  # Its entries that are in the base by now.
    outdated: bool = False  # The base has moved in a way that this build did not test.

    @property
    def remaining(self) -> list[Member]:
        return [member for member in self.members if member.entry not in self.landed]


class Merging(Struct, frozen=True):
    """A merge that was asked for. If no answer came, the base tells whether it happened."""

    build: int
    members: tuple[Member, ...]
    onto: str
    tree: str
    at: datetime
    pushed: bool = False  # A fast-forward, which GitHub takes a while to count as a merge.


class Landed(Struct, frozen=True):
    member: Member
    at: datetime


class State(Struct, omit_defaults=True):
    version: int = 0  # Counts its saves, for compare-and-swap.
    tip: str | None = None
    untested_since: datetime | None = None
    red: Check | None = None  # What fails on the base alone.
    base_rests_until: datetime | None = None  # Builds of the base alone have come to nothing.
    merging: Merging | None = None
    half_landed: int | None = None  # The build whose members are landing, one by one.
    stranded: int | None = None  # A batch broke off at this pull request, so test the tip next.
    landed: list[Landed] = field(default_factory=list)
    sweep_at: datetime | None = None  # A candidate's push has no answer, and may yet arrive.
    strict: bool = False  # Protection that Dibs may not read has demanded up-to-date branches.
    push_refused: bool = False
    config: QueueConfig | None = None
    memory: Memory = field(default_factory=Memory)
