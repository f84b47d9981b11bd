from datetime import datetime
from typing import Literal

from msgspec import Struct

State = Literal["pending", "open", "failed"]


class Reading(Struct, frozen=True):
    """How a gate's condition stands, and that in a sentence."""

    state: State
    detail: str


class Condition(Struct, frozen=True):
    kind: str
    target: str

    def __str__(self) -> str:
        return f"{self.kind} {self.target}"

    @classmethod
    def parse(cls, text: str) -> "Condition":
        return cls(*text.split(" ", 1))


class Gate(Struct, frozen=True):
    """It blocks its tasks until it opens, and then stays open. A failed gate can still open."""

    id: int
    kind: str
    target: str
    blocks: tuple[str, ...]
    state: State
    detail: str
    reason: str
    created_by: str
    created_at: datetime
    escalated: bool = False
