"""Claims, and the pure decision of who gets one."""

from datetime import datetime
from enum import Enum, auto

from msgspec import Struct

from bot import tasks
from bot.people import Agent
from bot.threads.model import Thread


class Resource(str):
    """Something that one agent at a time can hold: `task:12`, or `name:payments`."""

    @classmethod
    def of_task(cls, task: str) -> "Resource":
        return cls(f"task:{task}")

    @classmethod
    def named(cls, name: str) -> "Resource":
        return cls(f"name:{name.strip().lower()}")

    @property
    def is_task(self) -> bool:
        return self.startswith("task:")

    @property
    def name(self) -> str:
        return self.partition(":")[2]

    @property
    def thread(self) -> int | None:
        return tasks.number(self.name) if self.is_task else None


class Claim(Struct, frozen=True):
    id: int
    resource: Resource
    agent: Agent
    held: bool  # False: waiting for it.
    since: datetime
    thread: int | None
    lent_by: str | None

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
        matches = owner.name == claimant.name or not (owner.name and claimant.name)
        return Ruling.INHERITED if matches else Ruling.HELD_BY_ANOTHER
    if owner.is_same(claimant):
        return Ruling.ALREADY_YOURS
    if claimant.pull and holder.lent_by == claimant.name:
        return Ruling.TAKEN_BACK
    return Ruling.HELD_BY_ANOTHER


def implied_tasks(thread: Thread | None) -> tuple[str, ...]:
    """What a pull request claims unasked: by being a draft, or by closing or naming a task."""
    if not (thread and thread.is_open and thread.pull) or thread.pull.stranger:
        return ()
    return thread.work if thread.pull.draft else thread.pull.tasks
