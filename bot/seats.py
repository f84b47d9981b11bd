"""A bound on how much may be under way at once."""

from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class Crowded(Exception):
    def __str__(self) -> str:
        return "Too many callers without the write role are being served. Try again shortly."


class Seats:
    def __init__(self, in_all: int, for_each: int) -> None:
        self._in_all, self._for_each = in_all, for_each
        self._taken: Counter[Hashable] = Counter()

    @contextmanager
    def taken(self, by: Hashable) -> Iterator[None]:
        if self._taken[by] >= self._for_each or self._taken.total() >= self._in_all:
            raise Crowded
        self._taken[by] += 1
        try:
            yield
        finally:
            self._taken[by] -= 1
            if not self._taken[by]:
                del self._taken[by]
