"""What changed paths say about a piece of work."""

import re
from collections.abc import Iterable
from functools import lru_cache
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

from bot.generated import is_generated
from bot.overlaps.keywords import stem, words

MAX_FILES = 100
TEST_WEIGHT = 0.4  # Unrelated changes share a test file more often than a source file.

_CHANGELOG = re.compile(
    r"""(?:^|/)(?:
        (?:change(?:log|s)|history|news|release[-_]?notes)(?:[-_][^/]*)?\.(?:md|rst|txt|adoc)$
      | (?:changelog|changes|news)$
      | (?:\.changeset|changelog\.d|newsfragments)/
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_TEST = re.compile(r"(?:\b|_)(?:test|spec|fixture)s?(?:\b|_)|(?:Test|Spec|Fixture)s?\b")


class Reading(NamedTuple):
    weight: float
    name: tuple[str, ...]  # The stems in the file's name.
    place: tuple[str, ...]  # Those in its folders and its name.


def is_incidental(path: str) -> bool:
    """Whether it is a lock file, a changelog or generated: unrelated changes touch those."""
    return is_generated(path) or bool(_CHANGELOG.search(path))


def telling(paths: Iterable[str]) -> tuple[str, ...]:
    """Those worth comparing. Too many are sampled by their hash, so that twins keep the same."""
    kept = sorted({path for path in paths if not is_incidental(path)})
    return tuple(sorted(nsmallest(MAX_FILES, kept, key=lambda path: crc32(ascii(path).encode()))))


@lru_cache(maxsize=32_768)
def read(path: str) -> Reading:
    folder, _, file = path.rpartition("/")
    name = _stems(file.lstrip(".").rsplit(".", 1)[0])
    return Reading(TEST_WEIGHT if _TEST.search(path) else 1.0, name, _stems(folder) + name)


@lru_cache(maxsize=8_192)
def _stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, words(text)))
