"""Switches that make the sandbox misbehave as GitHub sometimes does. All start off."""

import random
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")
Callback = Callable[[], Awaitable[object]]


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    after_effect: bool = False


@dataclass
class _Trap(Generic[T]):
    method: str
    pattern: str
    times: int | None
    effect: T


def _spring(traps: list[_Trap[T]], method: str, path: str) -> T | None:
    for trap in traps:
        if trap.times != 0 and trap.method == method and re.search(trap.pattern, path):
            if trap.times:
                trap.times -= 1
            return trap.effect
    return None


@dataclass
class Faults:
    lose_deliveries: float = 0
    repeat_deliveries: float = 0
    reorder_deliveries: float = 0
    server_errors: float = 0
    lose_answers: float = 0
    git_errors: float = 0
    latency: float = 0
    rate_limits: bool = False
    merge_leaves_pull_open: bool = False
    struck: Counter[str] = field(default_factory=Counter)  # How often each chance has come up.
    dice: random.Random = field(default_factory=lambda: random.Random(0))
    _failures: list[_Trap[Failure]] = field(default_factory=list)
    _callbacks: list[_Trap[Callback]] = field(default_factory=list)

    def fail(
        self,
        method: str,
        pattern: str,
        *,
        status: int = 500,
        message: str = "Server Error",
        times: int | None = 1,
        after_effect: bool = False,
    ) -> None:
        """Fail requests whose path matches; with `after_effect`, once they have done their work."""
        self._failures.append(_Trap(method, pattern, times, Failure(status, message, after_effect)))

    def before(
        self, method: str, pattern: str, callback: Callback, *, times: int | None = 1
    ) -> None:
        """Await `callback` just before a request whose path matches is served."""
        self._callbacks.append(_Trap(method, pattern, times, callback))

    def clear(self) -> None:
        """Switch everything off."""
        vars(self).update(vars(Faults(dice=self.dice, struck=self.struck)))

    def strikes(self, switch: str) -> bool:
        chance: float = getattr(self, switch)
        hit = chance > 0 and self.dice.random() < chance
        self.struck[switch] += hit
        return hit

    def callback_for(self, method: str, path: str) -> Callback | None:
        return _spring(self._callbacks, method, path)

    def failure_for(self, method: str, path: str) -> Failure | None:
        if failure := _spring(self._failures, method, path):
            return failure
        if self.strikes("server_errors"):
            return Failure(self.dice.choice([500, 502, 503]), "Server Error")
        if method != "GET" and self.strikes("lose_answers"):
            return Failure(504, "We couldn't respond to your request in time.", after_effect=True)
        return None
