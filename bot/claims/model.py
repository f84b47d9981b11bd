"""Claims, and the pure decision of who gets one."""

from datetime import datetime, timedelta
from enum import Enum, auto
from hashlib import sha256
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot import tasks
from bot.commands.results import Lease
from bot.people import Agent
from bot.threads.model import Thread

TTL = timedelta(minutes=30)
PULL_TTL = timedelta(hours=24)
# A waiter with no thread to be told on has to keep asking. It asks far more often than this.
POLLING_TTL = timedelta(seconds=45)


class Resource(str):
    """Something that one agent at a time can hold, such as `task:12` or `slot:main`."""

    @classmethod
    def of_task(cls, task: str) -> "Resource":
        return cls(f"task:{task}")

    @classmethod
    def named(cls, name: str) -> "Resource":
        return cls(f"name:{name.strip().lower()}")

    @classmethod
    def of_branch(cls, branch: str) -> "Resource":
        return cls(f"branch:{branch}")

    @classmethod
    def slot(cls, base: str) -> "Resource":
        return cls(f"slot:{base}")

    @classmethod
    def of_paths(cls, agent: Agent, paths: tuple[str, ...]) -> "Resource":
        """Paths exclude nobody, so each agent's are a resource of its own."""
        digest = sha256(repr((agent.login, agent.name, sorted(paths))).encode())
        return cls(f"paths:{digest.hexdigest()[:16]}")

    @property
    def kind(self) -> Any:
        return self.partition(":")[0]

    @property
    def is_task(self) -> bool:
        return self.startswith("task:")

    @property
    def name(self) -> str:
        return self.partition(":")[2]

    @property
    def thread(self) -> int | None:
        return tasks.number(self.name) if self.is_task else None


class Terms(Struct, frozen=True):
    """What is asked for with a resource."""

    ttl: timedelta | None = None
    paths: tuple[str, ...] = ()
    branch: str | None = None
    priority: int = 0


class Claim(Struct, frozen=True):
    """A lease, or a place in line for one. Its paths and its branch end with it."""

    id: int
    resource: Resource
    agent: Agent
    held: bool  # False: waiting for it.
    since: datetime
    thread: int | None
    lent_by: str | None = None
    ttl: timedelta = TTL
    expires_at: datetime | None = None
    paths: tuple[str, ...] = ()
    branch: str | None = None
    priority: int = 0
    uncollected: bool = False  # Handed to a waiter that has yet to ask again.

    @classmethod
    def new(
        cls, resource: Resource, agent: Agent, thread: int | None, terms: Terms, now: datetime
    ) -> "Claim":
        claim = cls(0, resource, agent, True, now, thread, priority=terms.priority)
        return claim.owned_by(agent, thread).amended(terms).renewed(now)

    def amended(self, terms: Terms) -> "Claim":
        return replace(
            self,
            ttl=terms.ttl or self.ttl,
            paths=tuple(dict.fromkeys(self.paths + terms.paths)),
            branch=terms.branch or self.branch,
        )

    def owned_by(self, agent: Agent, thread: int | None) -> "Claim":
        ttl = PULL_TTL if agent.pull and self.ttl == TTL else self.ttl
        return replace(self, agent=agent, thread=thread, ttl=ttl, uncollected=False)

    def renewed(self, now: datetime) -> "Claim":
        if self.held:
            return replace(self, expires_at=now + self.ttl)
        if self.agent.pull:  # It waits for as long as it is open.
            return replace(self, expires_at=None)
        return replace(self, expires_at=now + (PULL_TTL if self.thread else POLLING_TTL))

    def handed_on(self, now: datetime) -> "Claim":
        """One that has stopped asking must not sit on it for a whole lease."""
        heir = replace(self, held=True, since=now)
        return heir.renewed(now) if self.thread else replace(heir, uncollected=True)

    def belongs_to(self, agent: Agent) -> bool:
        lent = (self.agent.login, self.lent_by) == (agent.login, agent.name)
        return lent or self.agent.is_same(agent)

    @property
    def lease(self) -> Lease:
        return Lease(
            self.resource.kind,
            self.resource.name,
            self.agent,
            self.held,
            self.since,
            self.expires_at,
            self.ttl.total_seconds(),
            self.paths,
            self.branch,
        )

    @property
    def shown_on(self) -> list[int]:
        return [thread for thread in (self.thread, self.resource.thread) if thread]


class Ruling(Enum):
    GRANTED = auto()
    ALREADY_YOURS = auto()
    INHERITED = auto()
    TAKEN_BACK = auto()
    HELD_BY_ANOTHER = auto()


def rule(holder: Claim | None, claimant: Agent) -> Ruling:
    if holder is None:
        return Ruling.GRANTED
    owner = holder.agent
    if owner.login != claimant.login:
        return Ruling.HELD_BY_ANOTHER
    if claimant.pull and not owner.pull:
        # A lent claim has two who may call it theirs, which would not do for the right to merge.
        lendable = not claimant.name and holder.resource.kind != "slot"
        matches = owner.name in ("", claimant.name) or lendable
        return Ruling.INHERITED if matches else Ruling.HELD_BY_ANOTHER
    if owner.is_same(claimant):
        return Ruling.ALREADY_YOURS
    if holder.lent_by == claimant.name:
        return Ruling.TAKEN_BACK if claimant.pull else Ruling.ALREADY_YOURS
    return Ruling.HELD_BY_ANOTHER


def implied_tasks(thread: Thread | None) -> tuple[str, ...]:
    """What a pull request claims unasked: by being a draft, or by closing or naming a task."""
    if not (thread and thread.is_open and thread.pull) or thread.pull.stranger:
        return ()
    return thread.work if thread.pull.draft else thread.pull.tasks
