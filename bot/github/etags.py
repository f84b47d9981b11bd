"""Earlier answers, kept so that a read can be conditional: a 304 costs no quota."""

import zlib
from copy import copy
from typing import Any, Self

import msgspec
from cachetools import LRUCache

PAGE_SIZE = 100

# As gidgethub has it: the ETag, Last-Modified, the data and the next page's address.
Entry = tuple[str | None, str | None, Any, str | None]


class EtagCache:
    """The part of a mapping that gidgethub uses, bounded in compressed bytes."""

    def __init__(self, capacity: int = 32 * 1024 * 1024) -> None:
        self._packed: LRUCache[tuple[int, str], bytes] = LRUCache(capacity, getsizeof=len)
        self._installation = 0

    def of(self, installation: int) -> Self:
        """Installations share the room, and never each other's answers."""
        part = copy(self)
        part._installation = installation
        return part

    def __getitem__(self, url: str) -> Entry:
        packed = self._packed[self._installation, url]
        etag, data, next_page = msgspec.json.decode(zlib.decompress(packed))
        # Last-Modified is left out, since it misses a second change within one second.
        return etag, None, data, next_page

    def __setitem__(self, url: str, entry: Entry) -> None:
        etag, _, data, next_page = entry
        # A full last page keeps its ETag when the list grows, and would hide the page after it.
        if not etag or (not next_page and isinstance(data, list) and len(data) == PAGE_SIZE):
            return
        packed = zlib.compress(msgspec.json.encode((etag, data, next_page)), level=1)
        if len(packed) <= self._packed.maxsize:
            self._packed[self._installation, url] = packed
