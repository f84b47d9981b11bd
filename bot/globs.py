"""Path patterns, and the exact answer to whether some path could match two of them.

A path is a sequence of names, and a name a sequence of characters. `**` is to the one what `*` is
to the other, so one search serves both.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from bot.markdown import code

T = TypeVar("T")

MAX_LENGTH = 256
MAX_ALTERNATIVES = 32

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_TOKEN = re.compile(r"\[([!^]?+)(.[^\]]*)\]|.")
_RANGE = re.compile(r"(.)(?:-(.))?")
_FIXED_START, _FIXED_END = re.compile(r"[^*?\[{]*"), re.compile(r"[^*?\]}/]*$")


class _Characters(NamedTuple):
    ranges: tuple[tuple[int, int], ...]
    negated: bool = False

    def holds(self, point: int) -> bool:
        return any(low <= point <= high for low, high in self.ranges) != self.negated


_Name = tuple[_Characters | None, ...]  # None is `*`.
_Path = tuple[_Name | None, ...]  # None is `**`.


def parse(text: str) -> str:
    """The one spelling of a pattern. Raises ValueError with the reason if it is none."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A path pattern can have {MAX_LENGTH} characters.")
    typed = text.strip().replace("\\", "/")
    names = [name for name in typed.split("/") if name not in ("", ".")]
    if not typed or not typed.isprintable() or ".." in names:
        raise ValueError(f"{code(text)} is not a path inside the repository.")
    is_folder = not names or (typed.endswith("/") and names[-1] != "**")
    pattern = "/".join([*names, "**"] if is_folder else names)
    _alternatives(pattern)
    return pattern


@lru_cache(maxsize=65_536)
def overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    is_its_folder = is_plain(shorter) and longer.startswith(f"{shorter}/")
    return is_its_folder or any(_paths_meet(a, b) for a in _compiled(one) for b in _compiled(other))


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    if is_plain(pattern):
        return [path for path in paths if path == pattern or path.startswith(f"{pattern}/")]
    start, end = (next(fixed.finditer(pattern))[0] for fixed in (_FIXED_START, _FIXED_END))
    return [
        path
        for path in paths
        if path.startswith(start) and path.endswith(end)
        if any(_paths_meet(each, _literal(path)) for each in _compiled(pattern))
    ]


def is_plain(pattern: str) -> bool:
    return bool(_FIXED_START.fullmatch(pattern))


def _paths_meet(one: _Path, other: _Path) -> bool:
    return _sequences_meet(one, other, _names_meet)


@lru_cache(maxsize=65_536)
def _names_meet(one: _Name, other: _Name) -> bool:
    return _sequences_meet(one, other, _characters_meet)


def _characters_meet(one: _Characters, other: _Characters) -> bool:
    """If they share any, they share one at the edge of a range."""
    edges = {point for low, high in one.ranges + other.ranges for point in (low, high + 1)}
    return any(one.holds(point) and other.holds(point) for point in edges | {1})


def _sequences_meet(
    one: Sequence[T | None], other: Sequence[T | None], meet: Callable[[T, T], bool]
) -> bool:
    """Whether some sequence fits both. None stands for any run of items, even an empty one."""
    frontier, seen = [(0, 0)], set()
    while frontier:
        i, j = place = frontier.pop()
        if place in seen or i > len(one) or j > len(other):
            continue
        if place == (len(one), len(other)):
            return True
        seen.add(place)
        heads = [*one[i : i + 1], *other[j : j + 1]]
        items = [head for head in heads if head is not None]
        if len(items) < len(heads):  # A run either ends here, or takes in the other side's item.
            frontier += [(i + 1, j), (i, j + 1)]
        elif len(items) == 2 and meet(*items):
            frontier.append((i + 1, j + 1))
    return False


def _alternatives(pattern: str) -> list[str]:
    """Without braces: `a.{js,ts}` is `a.js` and `a.ts`."""
    done: dict[str, None] = {}
    waiting = [pattern]
    for text in waiting:
        if found := _BRACES.search(text):
            before, after = text[: found.start()], text[found.end() :]
            waiting += (before + choice + after for choice in found[1].split(","))
        else:
            done[text] = None
        if len(done) > MAX_ALTERNATIVES or len(waiting) > 4 * MAX_ALTERNATIVES:
            raise ValueError(f"A pattern's braces can spell {MAX_ALTERNATIVES} alternatives.")
    return list(done)


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> tuple[_Path, ...]:
    """Brackets are also taken at their word, since `app/[id]/page.tsx` is a real file's name."""
    readings = []
    for text in _alternatives(pattern):
        names = [name for name in text.split("/") if name]
        if names[-1:] == ["**"]:  # What is in a folder, and not the folder's own name.
            names.append("*")
        for spelling in (names, [name.replace("[", "[[]") for name in names]):
            readings.append(tuple(None if name == "**" else _name(name) for name in spelling))
    return tuple(dict.fromkeys(readings))


def _name(text: str) -> _Name:
    return tuple(map(_token, _TOKEN.finditer(text)))


def _token(token: re.Match[str]) -> _Characters | None:
    if token[0] == "*":
        return None
    if token[0] == "?":
        return _Characters((), negated=True)
    ranges = ((ord(low), ord(high or low)) for low, high in _RANGE.findall(token[2] or token[0]))
    return _Characters(tuple(ranges), negated=bool(token[1]))


def _literal(path: str) -> _Path:
    return tuple(map(_literal_name, path.split("/")))


@lru_cache(maxsize=16_384)
def _literal_name(name: str) -> _Name:
    return tuple(_Characters(((ord(char), ord(char)),)) for char in name)
