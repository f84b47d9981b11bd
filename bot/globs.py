"""Path patterns, and the exact answer to whether some path could match two of them.

A path is a sequence of names, and a name a sequence of characters. `**` is to the one what `*` is
to the other, so one method serves both. It never backtracks, as the libraries' matchers do.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from bot import typed
from bot.markdown import code

MAX_LENGTH = 256
MAX_ALTERNATIVES = 32
# Of one list's patterns that have wildcards, with their braces written out.
MAX_LIST_ALTERNATIVES, MAX_LIST_LENGTH = 100, 1500

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_TOKEN = re.compile(r"\[[!^]?+.[^\]]*\]|.")
_RANGE = re.compile(r"(.)(?:-(.))?")
_WILDCARD = re.compile(r"[*?\[{]")

_Runs = list[list[str]]  # The names that stand between `**`s, or the characters between `*`s.


def parse(text: str) -> str:
    """The one spelling of a pattern. Raises ValueError with the reason if it is none."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"A path pattern can have {MAX_LENGTH} characters.")
    path = typed.value(text).replace("\\", "/")
    names = [name for name in path.split("/") if name not in ("", ".")]
    if not path or not path.isprintable() or ".." in names:
        raise ValueError(f"{code(text)} is not a path inside the repository.")
    is_folder = not names or (path.endswith("/") and names[-1] != "**")
    pattern = "/".join([*names, "**"] if is_folder else names)
    _alternatives(pattern)
    return pattern


def parse_all(texts: Iterable[str]) -> tuple[str, ...]:
    """Two lists are compared pair by pair, so a list has limits of its own."""
    patterns = tuple(dict.fromkeys(map(parse, texts)))
    wild = [each for one in patterns if not is_plain(one) for each in _alternatives(one)]
    if len(wild) > MAX_LIST_ALTERNATIVES or sum(map(len, wild)) > MAX_LIST_LENGTH:
        raise ValueError(
            f"With their braces written out, there can be {MAX_LIST_ALTERNATIVES} patterns with "
            f"wildcards, of {MAX_LIST_LENGTH:,} characters in all."
        )
    return patterns


def is_plain(pattern: str) -> bool:
    return not _WILDCARD.search(pattern)


def stem(pattern: str) -> str:
    """What every path that it matches begins with."""
    return _WILDCARD.split(pattern, maxsplit=1)[0].rstrip("/")


def matching(pattern: str, paths: Iterable[str]) -> list[str]:
    if is_plain(pattern):
        return [path for path in paths if path == pattern or path.startswith(f"{pattern}/")]
    matches = _matcher(pattern).fullmatch
    return [path for path in paths if matches(f"{path}/")]


@lru_cache(maxsize=16_384)
def overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((stem(one), stem(other)), key=len)
    if not longer.startswith(shorter):
        return False
    for plain, rest in ((one, other), (other, one)):
        if is_plain(plain):
            return bool(matching(plain, [rest]) or matching(rest, [plain]))
    return any(_meet(a, b, _names_meet) for a in _readings(one) for b in _readings(other))


def _meet(one: _Runs, other: _Runs, meet: Callable[[str, str], bool]) -> bool:
    """Whether some sequence fits both. Between two runs, anything may come."""
    one, other = sorted((one, other), key=len)
    if not (all(map(meet, one[0], other[0])) and all(map(meet, one[-1][::-1], other[-1][::-1]))):
        return False
    if len(one) > 1:  # Each takes in the other's middle.
        return True
    if len(other) == 1:
        return len(one[0]) == len(other[0])
    items, start, end = one[0], len(other[0]), len(one[0]) - len(other[-1])
    for run in other[1:-1]:  # The first place that fits leaves the most room for the rest.
        while start + len(run) <= end and not all(map(meet, run, items[start:])):
            start += 1
        start += len(run)
    return start <= end


@lru_cache(maxsize=16_384)
def _names_meet(one: str, other: str) -> bool:
    return _meet(_characters(one), _characters(other), _characters_meet)


@lru_cache(maxsize=4096)
def _characters_meet(one: str, other: str) -> bool:
    """If they share any, they share one at the edge of a range."""
    if len(one) == len(other) == 1:
        return one == other or "?" in (one, other)
    both = _ranges(one), _ranges(other)
    edges = {point for ranges, _ in both for low, high in ranges for point in (low, high + 1)}
    return any(
        all(any(low <= point <= high for low, high in ranges) != but for ranges, but in both)
        for point in edges | {1}
    )


def _ranges(token: str) -> tuple[list[tuple[int, int]], bool]:
    """The ranges of code points, and whether it stands for all but those."""
    if token == "?":
        return [], True
    negated = token[1:2] in ("!", "^")
    members = token[1 + negated : -1] or token
    return [(ord(low), ord(high or low)) for low, high in _RANGE.findall(members)], negated


@lru_cache(maxsize=2048)
def _matcher(pattern: str) -> re.Pattern[str]:
    """For a path with a slash after it."""
    readings = (_expression(each, "(?:[^/]*+/)", _name_expression) for each in _readings(pattern))
    return re.compile("|".join(readings))


def _expression(runs: _Runs, anything: str, spell: Callable[[str], str]) -> str:
    first, *rest = ("".join(map(spell, run)) for run in runs)
    middle = "".join(f"(?>{anything}*?{run})" for run in rest[:-1])
    last = rest and (rest[-1] or "+")  # With nothing after it, a gap need give nothing back.
    return f"{first}{middle}{anything}*{last}" if rest else first


def _name_expression(name: str) -> str:
    return _expression(_characters(name), "[^/]", _character_expression) + "/"


def _character_expression(token: str) -> str:
    if len(token) == 1:
        return "[^/]" if token == "?" else re.escape(token)
    ranges, negated = _ranges(token)
    members = "".join(rf"\U{low:08x}-\U{high:08x}" for low, high in ranges if low <= high)
    return f"[^/{members}]" if negated else f"(?!/)[{members}]" if members else "(?!)"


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


@lru_cache(maxsize=2048)
def _readings(pattern: str) -> list[_Runs]:
    """Brackets are also taken at their word, since `app/[id]/page.tsx` is a real file's name."""
    readings = []
    for text in _alternatives(pattern):
        for spelling in dict.fromkeys([text, text.replace("[", "[[]")]):
            names = [name for name in spelling.split("/") if name]
            if names[-1:] == ["**"]:  # What is in a folder, and not the folder's own name.
                names.append("*")
            readings.append(_runs(names, "**"))
    return readings


@lru_cache(maxsize=2048)
def _characters(name: str) -> _Runs:
    return _runs(["[" if token == "[[]" else token for token in _TOKEN.findall(name)], "*")


def _runs(items: list[str], gap: str) -> _Runs:
    runs: _Runs = [[]]
    for item in items:
        if item == gap:
            runs.append([])
        else:
            runs[-1].append(item)
    return runs
