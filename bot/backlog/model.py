"""An open issue as a task, and what its labels and its text say about it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from bot import globs

ELSEWHERE = 0  # Stands for a blocker in another repository.
MAX_PATHS = 20

# In order. An issue with no priority comes after those called medium and before those called low.
_LEVELS: tuple[set[str], ...] = (
    {"0", "critical", "urgent", "blocker", "highest", "emergency"},
    {"1", "high", "important"},
    {"2", "medium", "med", "normal", "moderate"},
    set(),
    {"3", "low", "minor"},
    {"4", "5", "lowest", "backlog", "trivial"},
)
_UNRANKED = _LEVELS.index(set())
_MARKERS = {"p", "pri", "prio", "priority"}
_ENOUGH_ALONE = {"critical", "urgent", "blocker", "emergency"}

_LINK = re.compile(r"https?://(?:\S{1,200}?/(?:blob|tree)/[^/\s]+/|\S*)")
_WORD = re.compile(r"[\w.*/@+-]+")
_FILE_NAME = re.compile(r"[\w.*-]*\.[A-Za-z]\w{0,9}")


class Task(Struct, frozen=True):
    number: int
    priority: int
    created_at: datetime
    labels: tuple[str, ...]
    assignees: tuple[str, ...]
    paths: tuple[str, ...]
    blockers: tuple[int, ...]
    endorsements: tuple[tuple[str, ...], ...]
    read_at: datetime
    excerpt: str  # The start of its body, to find duplicates of it by.


def priority(labels: Iterable[str]) -> int:
    """The most pressing that any of the labels gives. Lower comes first."""
    return min((level for label in labels for level in _levels(label)), default=_UNRANKED)


def _levels(label: str) -> list[int]:
    words = set(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?i)\bp2p\b", "", label).lower()))
    if words & {"not", "non"} or not (words & _MARKERS or words <= _ENOUGH_ALONE):
        return []
    numbers = {word for word in words if word.isdecimal()}  # `P2: important` is a P2.
    return [level for level, names in enumerate(_LEVELS) if names & (numbers or words)]


def mentioned_paths(text: str) -> tuple[str, ...]:
    """Whatever looks like a path. A word that is none overlaps nobody's work, and does no harm."""
    found: dict[str, None] = {}
    for word in _WORD.findall(_LINK.sub(" ", text.replace("\\", "/"))):
        word = word.rstrip(".")
        if word.startswith("**") and word.endswith("**"):  # Bold type.
            word = word.strip("*").rstrip(".")
        if any(map(str.isalpha, word)) and ("/" in word or _FILE_NAME.fullmatch(word)):
            with suppress(ValueError):
                found[globs.parse(word if "/" in word else f"**/{word}")] = None
        if len(found) == MAX_PATHS:
            break
    return tuple(found)
