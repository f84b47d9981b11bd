"""What a branch's queue remembers between turns."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from bot.config.schema import QueueConfig
from bot.github.checks import Check


class Progress(Struct):
    """What the queue has worked out about an entry."""

    waiting_for: str | None = "a first look"
    checks_running: bool = False  # It waits for nothing else, so it may be built already.
    has_ci: bool = False
    expects: tuple[str, ...] = ()  # Its own checks that its candidates should also get.
    conflicts: set[int] = field(default_factory=set)
    void_builds: int = 0
    rest: "Rest | None" = None
    status: str = ""


class Rest(Struct, frozen=True):
    """Its builds come to nothing, through no fault of its own, so it sits out for a while."""

    until: datetime
    reason: str


class Entry(Struct):
    """One head of one pull request. A push makes a new entry that keeps the old one's place."""

    id: int
    number: int
    branch: str
    head: str
    pinned: bool  # Only this head was vouched for, so a push takes it out.
    queued_by: str
    queued_at: datetime
    hints: int
    progress: Progress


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
    branch: str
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
    member: Member
    onto: str
    tree: str
    at: datetime


class State(Struct):
    tip: str | None = None
    config: QueueConfig | None = None
    merging: Merging | None = None
