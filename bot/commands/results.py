"""What commands answer with, as `--json`, the HTTP API and MCP show it."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from bot.people import Agent


class Update(Struct, frozen=True):
    """A directive, a rule's new text, or a rule's removal."""

    kind: Literal["directive", "rule", "removal"]
    source: str
    text: str
    blocking: bool = False


class Result(Struct, frozen=True, kw_only=True):
    """`message` says it all in Markdown. `news` is what has befallen the caller's other claims.

    `updates` come with every answer until the caller says `ack`.
    """

    message: str = ""
    news: tuple[str, ...] = ()
    updates: tuple[Update, ...] = ()


class Lease(Struct, frozen=True):
    """A claim that is held, or a place in line for one."""

    kind: Literal["task", "name", "branch", "paths", "slot"]
    name: str
    agent: Agent
    held: bool
    since: datetime
    expires_at: datetime | None
    ttl_seconds: float
    paths: tuple[str, ...]
    branch: str | None


ErrorKind = Literal[
    "refused",
    "usage",
    "forbidden",
    "not_found",
    "unauthorized",
    "unavailable",
    "timed_out",
    "failed",
]


class Failure(Result, frozen=True):
    """Any answer but success. With `refused`, `holder` is the claim that is in the way."""

    error: ErrorKind
    holder: Lease | None = None


class PathOverlap(Struct, frozen=True):
    """Some path could match both one of `yours` and one of `theirs`. A stranger's are left out."""

    agent: Agent
    yours: tuple[str, ...]
    theirs: tuple[str, ...]


class Likeness(Struct, frozen=True):
    """A pull request or a claimed issue, and what it shares with the work in question."""

    number: int
    state: Literal["claimed", "draft", "open", "merged", "closed"]
    title: str | None
    holder: Agent
    outside: bool
    flagged: bool  # It is a likely duplicate.
    score: float
    keywords: tuple[str, ...]
    files: tuple[str, ...]
    tasks: tuple[str, ...]
    lines: int


class Overlaps(Result, frozen=True):
    matches: tuple[Likeness, ...]
    paths: tuple[PathOverlap, ...]


class Claimed(Result, frozen=True):
    """`offered` is a dry run's answer, and `ejected` the caller's own pull request, to be fixed."""

    outcome: Literal["granted", "already_yours", "waiting", "offered", "ejected", "nothing_ready"]
    task: str | None = None
    branch: str | None = None
    base: str | None = None
    pull: int | None = None
    claims: tuple[Lease, ...] = ()
    overlaps: tuple[PathOverlap, ...] = ()
    duplicates: tuple[Likeness, ...] = ()
    brief: str | None = None


class Leases(Result, frozen=True):
    claims: tuple[Lease, ...]


class Slot(Result, frozen=True):
    branch: str
    yours: bool
    holder: Lease | None
    waiters: tuple[Lease, ...]


class Gate(Struct, frozen=True):
    id: int
    kind: str
    target: str
    blocks: tuple[str, ...]
    state: Literal["pending", "open", "failed"]
    detail: str
    reason: str
    created_by: str
    created_at: datetime
    by: str | None = None
    timeout_at: datetime | None = None
    escalated: bool = False


class OneGate(Result, frozen=True):
    gate: Gate


class Gates(Result, frozen=True):
    gates: tuple[Gate, ...]


class Waited(Result, frozen=True):
    task: str
    outcome: Literal["free", "merged", "waiting"]
    gates: tuple[Gate, ...] = ()
    pull: int | None = None


class Entry(Struct, frozen=True):
    pull: int
    branch: str
    priority: Literal["low", "normal", "high"]
    queued_at: datetime
    status: str


class Presence(Struct, frozen=True):
    agent: Agent
    seen_at: datetime
    pulls: tuple[int, ...]
    quiet: bool = False
    role: str = ""
    progress: str = ""
    old_rules: tuple[str, ...] = ()  # The versions that it has yet to acknowledge.


class Directive(Struct, frozen=True):
    id: int
    audience: str
    text: str
    author: Agent
    at: datetime
    unread: tuple[Agent, ...]
    read: tuple[Agent, ...]
    acknowledged: tuple[Agent, ...]


class Directives(Result, frozen=True):
    directives: tuple[Directive, ...]


class Acknowledged(Result, frozen=True):
    acknowledged: tuple[Update, ...]


class Piece(Struct, frozen=True):
    source: str
    text: str


class Briefing(Result, frozen=True):
    directives: tuple[Piece, ...]
    rules: tuple[Piece, ...]
    work: tuple[Piece, ...]
    decisions: tuple[Piece, ...]
    skills: tuple[Piece, ...]
    nearby: tuple[Piece, ...]
    left_out: dict[str, int]


DecisionState = Literal["kept", "candidate", "superseded", "withdrawn"]


class Decision(Struct, frozen=True):
    id: int
    state: DecisionState
    text: str
    author: Agent
    at: datetime
    link: str | None
    paths: tuple[str, ...]
    superseded_by: int | None = None


class Decisions(Result, frozen=True):
    decisions: tuple[Decision, ...]


class Skill(Struct, frozen=True):
    name: str
    description: str
    source: str
    text: str | None = None  # Only when it is asked for by name.


class SkillCandidate(Struct, frozen=True):
    subject: tuple[str, ...]
    notes: tuple[Decision, ...]


class Skills(Result, frozen=True):
    skills: tuple[Skill, ...]
    candidates: tuple[SkillCandidate, ...] = ()


class Conflict(Struct, frozen=True):
    pulls: tuple[int, ...]
    paths: tuple[str, ...]


class Overview(Result, frozen=True):
    agents: tuple[Presence, ...]
    claims: tuple[Lease, ...]
    gates: tuple[Gate, ...]
    queue: tuple[Entry, ...]
    paused: tuple[str, ...]
    conflicts: tuple[Conflict, ...]
    directives: tuple[Directive, ...]
    problems: tuple[str, ...]


class Event(Struct, frozen=True):
    id: int
    at: datetime
    kind: str
    data: dict[str, Any]


class Events(Result, frozen=True):
    """Give `cursor` as `after` to go on from here."""

    events: tuple[Event, ...]
    cursor: int


class Finding(Struct, frozen=True):
    kind: str
    problem: str
    fix: str


class Findings(Result, frozen=True):
    findings: tuple[Finding, ...]
