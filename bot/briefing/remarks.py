"""Finding decisions in what people write."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bot.markdown import own_lines

MAX_REMARKS = 10
MAX_LENGTH = 1000

# Every match below holds one of these. Most comments hold none, and so need no parsing.
_HINT = re.compile(r"deci|agreed|settled|go(?:ing)? with|now on|going forward|chose|opted", re.I)
_EXPLICIT = re.compile(r"[*_]*decision[*_]*\s*:[*_]*\s*+(?P<text>.*\w.*)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")
_SOUNDS_DECIDED = re.compile(
    r"""\b(?:we|i)(?:.ve|[ ]have)?[ ](?:decided|agreed|settled[ ]on|chose|opted)\b
      | \b(?:let.?s|we.ll|we[ ]will)[ ]go[ ]with\b | \bwe(?:.re|[ ]are)[ ]going[ ]with\b
      | \b(?:from[ ]now[ ]on|going[ ]forward)\b
      | ^decided[ ]to\b | \bthe[ ]decision[ ](?:is|was)[ ]to\b""",
    re.IGNORECASE | re.VERBOSE,
)
_DOUBT = re.compile(r"\?$|^(?:if|maybe|perhaps|unless|once|should)\b", re.IGNORECASE)


class Remark(NamedTuple):
    text: str
    explicit: bool


def find(body: str) -> list[Remark]:
    """None in a quote or in code, which are someone else's words."""
    return list(islice(_remarks(body), MAX_REMARKS)) if _HINT.search(body) else []


def _remarks(body: str) -> Iterator[Remark]:
    for line in own_lines(body, ticks=True):
        if line.lower().startswith("/dibs"):
            continue
        if explicit := _EXPLICIT.fullmatch(line):
            all_bold = line.startswith("**") and line.count("**") == 2
            text = explicit["text"].removesuffix("**" if all_bold else "")
            yield Remark(text[:MAX_LENGTH], True)
            continue
        for sentence in _SENTENCE_END.split(line):
            if _SOUNDS_DECIDED.search(sentence) and not _DOUBT.search(sentence):
                yield Remark(sentence[:MAX_LENGTH], False)
