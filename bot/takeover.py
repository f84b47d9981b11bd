"""What keeps a worker that was frozen or killed from undoing the work of the next.

GitHub cannot be told to refuse a stale write. So one that matters is first noted in the store, by
compare-and-swap, and then leaves promptly or not at all. Whoever finds the note with no outcome
waits until the write can no longer take effect, and then looks.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta

from bot.github.errors import RateLimited

LEAVES_WITHIN = timedelta(seconds=10)
SETTLED_AFTER = timedelta(seconds=30)  # Connecting may take 5 more, and GitHub works for 10.

_deadline: ContextVar[datetime | None] = ContextVar("deadline", default=None)


class Overtaken(Exception):
    """Another worker has stored something since this one read it."""


@contextmanager
def promptly(noted_at: datetime) -> Iterator[None]:
    """Inside, a request that would leave too late raises RateLimited instead."""
    token = _deadline.set(noted_at + LEAVES_WITHIN)
    try:
        yield
    finally:
        _deadline.reset(token)


def require_timely(now: datetime) -> None:
    if (deadline := _deadline.get()) and now > deadline:
        raise RateLimited(now)
