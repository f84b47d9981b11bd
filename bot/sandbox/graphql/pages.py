"""Connections. A cursor is a place in the order, so it stays good when items come and go."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable
from typing import Generic, TypedDict, TypeVar, Unpack

import msgspec

from bot.sandbox.graphql.refusal import Refusal

T = TypeVar("T")
Place = tuple[float, ...]


class Paging(TypedDict, total=False):
    first: int | None
    last: int | None
    after: str | None
    before: str | None


class Page(Generic[T]):
    """Both the connection and its `pageInfo`. Without `place`, items keep the order given."""

    def __init__(
        self,
        items: Iterable[T],
        node: Callable[[T], object] = lambda item: item,
        place: Callable[[T], Place] | None = None,
        **paging: Unpack[Paging],
    ) -> None:
        placed = [(place(item) if place else (index,), item) for index, item in enumerate(items)]
        placed.sort(key=lambda pair: pair[0])
        start, end = 0, len(placed)
        if (after := paging.get("after")) is not None:
            bound = _decode(after)
            start = sum(where <= bound for where, _ in placed)
        if (before := paging.get("before")) is not None:
            bound = _decode(before)
            end = sum(where < bound for where, _ in placed)
        if (first := paging.get("first")) is not None:
            end = min(end, start + first)
        if (last := paging.get("last")) is not None:
            start = max(start, end - last)
        shown = placed[start:end]
        self.nodes = [node(item) for _, item in shown]
        self.total_count = len(placed)
        self.has_previous_page = start > 0
        self.has_next_page = end < len(placed)
        self.start_cursor = _encode(shown[0][0]) if shown else None
        self.end_cursor = _encode(shown[-1][0]) if shown else None

    @property
    def page_info(self) -> "Page[T]":
        return self


def _encode(place: Place) -> str:
    return b64encode(msgspec.json.encode(place)).decode()


def _decode(cursor: str) -> Place:
    try:
        return msgspec.json.decode(b64decode(cursor, validate=True), type=Place)
    except (ValueError, msgspec.DecodeError):
        message = f"`{cursor}` does not appear to be a valid cursor."
        raise Refusal("INVALID_CURSOR_ARGUMENTS", message) from None
