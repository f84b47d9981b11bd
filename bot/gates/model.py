from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct, json

from bot.commands import results

State = Literal["pending", "open", "failed"]

PULL, ISSUE, RUN, TIMER, HUMAN = "gh:pr", "gh:issue", "gh:run", "timer", "human"


class Reading(Struct, frozen=True):
    """How a gate's condition stands, and that in a sentence."""

    state: State
    detail: str


class Condition(Struct, frozen=True, array_like=True):
    """What a gate waits for. It may be private to its source, so it is never shown."""

    source: int  # The repository in which it happens.
    kind: str
    key: str = ""  # A thread's number, a run's id, or the branches of a workflow's runs.
    workflow: int = 0
    after: int = 0  # The number of that workflow's last run before the gate was made.

    @property
    def is_thread(self) -> bool:
        return self.kind in (PULL, ISSUE) and self != UNCHECKED

    @property
    def is_on_github(self) -> bool:
        return self.is_thread or self.kind == RUN

    def __str__(self) -> str:
        return json.encode(self).decode()

    @classmethod
    def parse(cls, text: str) -> "Condition":
        return json.decode(text, type=cls)


UNCHECKED = Condition(0, ISSUE)  # Of a `Depends-on` line whose target has yet to be looked up.


class Aim(Struct, frozen=True):
    """A condition, the name that all who read this repository may see, and how it stands."""

    condition: Condition
    target: str
    reading: Reading


class Terms(Struct, frozen=True):
    blocks: tuple[str, ...]
    created_by: str
    reason: str = ""
    by: str | None = None
    timeout: timedelta | None = None


class Gate(Struct, frozen=True):
    """It blocks its tasks until it opens, and then stays open. A failed gate can still open."""

    id: int
    condition: Condition
    target: str
    blocks: tuple[str, ...]
    state: State
    detail: str
    reason: str
    created_by: str
    created_at: datetime
    by: str | None
    timeout_at: datetime | None  # When a timer opens, and any other gate escalates.
    escalated: bool

    @property
    def kind(self) -> str:
        return self.condition.kind

    @property
    def result(self) -> results.Gate:
        return results.Gate(*(getattr(self, name) for name in results.Gate.__struct_fields__))

    def meets(self, aim: Aim, terms: Terms) -> bool:
        """Whether asking for that gate would only repeat this one."""
        timeout = self.timeout_at and self.timeout_at - self.created_at
        return (
            _timeless(self.condition) == _timeless(aim.condition)
            and (self.state != "open" or aim.reading.state == "open")
            and set(terms.blocks) <= set(self.blocks)
            and (self.reason, self.by, timeout) == (terms.reason, terms.by, terms.timeout)
        )


def _timeless(condition: Condition) -> object:
    return condition.source, condition.kind, condition.key, condition.workflow
