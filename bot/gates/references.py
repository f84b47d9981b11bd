"""How people name an issue or a pull request, and the `Depends-on` lines in which they do."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from bot import tasks, typed
from bot.markdown import code, own_lines

_DEPENDS = re.compile(
    rf"""(?:\[[ x]\][ ])?[*_]*depends(?P<joint>[-_ {typed.DASHES}]?)(?:up)?on(?![a-z])
         [*_ ]*+(?P<colon>[:\uff1a]?)(?P<rest>.*)""",
    re.IGNORECASE | re.VERBOSE,
)
_SEPARATOR = re.compile(r"[,;\u2014]|(?<=[0-9])/(?=#)")
_LINK = re.compile(r"\[[^\[\]]*\]\((https?://[^()\s]+)\)")
_ASIDE = re.compile(r"\([^()]*\)")
_FILLERS = frozenset({"", "and", "&", "+", "pr", "prs", "issue", "issues"})
_NOTHING = re.compile(r"[\W_]*(?:(?:none|nothing|no|n/?a|tbd)(?![a-z]).*)?", re.IGNORECASE)
_LONGEST = 200


class Reference(NamedTuple):
    repository: str  # Empty for the one in which it was written.
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def parse(text: str, here: str) -> Reference:
    """Raises ValueError with the reason if it names no thread."""
    named = tasks.thread(text)
    if named is None:
        raise ValueError(f"{code(text)} is not an issue's or a pull request's number or address.")
    repository, number = named
    return Reference("" if repository == here.lower() else repository, number)


def declared(body: str, here: str) -> list[str]:
    """What a body depends on, each in one spelling. A line that names nothing is given as typed."""
    return list(dict.fromkeys(_declared(body, here))) if "depends" in body.lower() else []


def _declared(body: str, here: str) -> Iterator[str]:
    listing = False  # The references follow on lines of their own.
    for line in own_lines(body):
        if found := _DEPENDS.fullmatch(line):
            rest = found["rest"].strip("*_ ")
            named = _named(rest, here)
            listing = not rest
            is_prose = found["joint"] == " " or not found["colon"]
            yield from named or ([] if is_prose or _NOTHING.fullmatch(rest) else [rest[:_LONGEST]])
        elif listing:
            named = _named(re.sub(r"^\[[ xX]\] ", "", line), here)
            listing = bool(named)
            yield from named


def _named(text: str, here: str) -> list[str]:
    """The references that begin each part. In `3 other services`, a bare number is prose."""
    parts = list(map(_words, _SEPARATOR.split(_ASIDE.sub(" ", _LINK.sub(r" \1 ", text)))))
    has_prose = not all(_spelling(word, here) for words in parts for word in words)
    spelt = (
        (None if has_prose and word.isdecimal() else _spelling(word, here) for word in words)
        for words in parts
    )
    return [reference for part in spelt for reference in takewhile(bool, part) if reference]


def _words(text: str) -> list[str]:
    words = (word.lstrip("*_<\"'").rstrip("*_>.:!\"'") for word in text.split())
    return [word for word in words if word.lower() not in _FILLERS]


def _spelling(word: str, here: str) -> str | None:
    try:
        return str(parse(word, here)) if len(word) <= _LONGEST else None
    except ValueError:
        return None
