"""Splitting a command into words, however its quotes and dashes have come out."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from bot import typed
from bot.typed import CLOSING_QUOTES, DASHES, OPENING_QUOTES

_PLAIN_QUOTES = str.maketrans("\u201c\u201d\u201e\u00ab\u00bb\u2018\u2019", '"""""\'\'')
# Not `shlex`, to which an apostrophe inside a word is a quote, and a backslash an escape.
_WORD = re.compile(
    r"""(?P<flag>[^\s="']++=)?(?P<quote>["'])(?P<quoted>.*?)(?P=quote)(?=[.!]?$|\s)[.!]?|\S+"""
)
# Phones turn `--` into a dash.
_FLAG = re.compile(rf"(?:[-{DASHES}]{{2}}|[{DASHES}])([A-Za-z][-{DASHES}A-Za-z]*)(?==|$)")
_FULL_STOP = re.compile(r"(?<=[^./])[.!]$")
_NOUN = re.compile(r"pr|issue", re.IGNORECASE)
_NUMBER = re.compile(r"#[0-9]+")
_MAILED_LINK = re.compile(r"<https?://\S+>")


class Word(NamedTuple):
    text: str  # Without its quotes or backticks.
    is_quoted: bool
    start: int
    end: int


def split(line: str) -> list[Word]:
    return [
        Word(_with_plain_flag(_unquoted(found, line)), bool(found["quote"]), *found.span())
        for found in _WORD.finditer(line.translate(_PLAIN_QUOTES))
    ]


def _unquoted(found: re.Match[str], line: str) -> str:
    if found["quote"]:
        return (found["flag"] or "") + found["quoted"]
    word = found[0].replace("`", "")
    return _FULL_STOP.sub("", word) if found.end() == len(line) else word


def _with_plain_flag(word: str) -> str:
    flag = _FLAG.match(word)
    return f"--{typed.keyword(flag[1])}{word[flag.end() :]}" if flag else word


def without_asides(words: list[str]) -> list[str]:
    """`PR #12` is `#12`, and so is `#12 <https://…>`, as a mail program spells a link."""
    around = zip(["", *words], words, [*words[1:], ""], strict=False)
    return [
        word
        for before, word, after in around
        if not (_NOUN.fullmatch(word) and _NUMBER.fullmatch(after) and not before.startswith("-"))
        if not (_MAILED_LINK.fullmatch(word) and _NUMBER.fullmatch(before))
    ]


def from_shell(arguments: list[str]) -> list[str]:
    """A shell knows no smart quote, long dash or no-break space, which come with pasted text."""
    own = list(takewhile("--".__ne__, arguments))
    parts = map(typed.visible, chain.from_iterable(map(_unstuck, ["", *own], own)))
    return [*_rejoined(map(_with_plain_flag, parts)), *arguments[len(own) :]]


def _unstuck(before: str, argument: str) -> list[str]:
    """No-break spaces separate words, except in what seems to be a value in quotes."""
    is_value = before.startswith("-") or " " in argument or "=" in argument
    return [argument] if is_value else argument.split("\xa0")


def _rejoined(words: Iterable[str]) -> Iterator[str]:
    quoted: list[str] = []
    for word in words:
        opens = word.split("=", 1)[-1].startswith(tuple(OPENING_QUOTES)) and " " not in word
        if not (quoted or opens):
            yield word
            continue
        quoted.append(word)
        if word.endswith(tuple(CLOSING_QUOTES)):
            yield " ".join(quoted)
            quoted = []
    yield from quoted
