"""A small fingerprint of the lines that a diff adds and removes."""

import re
from collections.abc import Iterator
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

from bot.overlaps.paths import is_incidental

MAX_DIFF = 1_000_000  # Characters. The rest of a diff is not read.
MAX_LINES = 128
MAX_LINE_LENGTH = 500
MIN_LINE_LETTERS = 8

_FILE_HEADER = re.compile(r'(?:---|\+\+\+) "?(?:[ab]/)?(?P<path>.*?)"?(?:\t.*)?\r?$')
# Lines that unrelated changes have in common. Comments include licence headers.
_TRIVIAL = re.compile(
    r"""(?:import|package|using|use|require|extern[ ]crate|namespace)\b[ (]
      | from[ ]\S+[ ]import\b | (?:export\b|\}).*\bfrom[ ]['"] | .*=[ ]?require\(
      | (?:\w+[ ])?"[\w./-]+"$ | [\w.]+,$       # one line of a list of imports
      | \# | // | /\* | \*(?:[ /]|$) | --[ ] | <!-- | ;; | @[\w.]+(?:\(\))?$
      | .*(?i:copyright|spdx-|licen[sc]e|warrant(?:y|ies)|all[ ]rights[ ]reserved)
      | (?:return|raise|throw)\b[\w ,]{0,20};?$
      | if[ ]err[ ]!=[ ]nil | if[ ]__name__ | \w+[ ]=[ ]logging\.getLogger | ['"]use[ ]\w+['"]
      | "?version"?[ ]?[:=]
    """,
    re.VERBOSE,
)
_LICENCE = re.compile(r"(?:.*/)?(?:LICEN[SC]E|COPYING|NOTICE)[^/]*")
_LAYOUT = re.compile(r"""[\s'"`;,]""")
_LETTER = re.compile(r"\w")


class Shared(NamedTuple):
    lines: int
    share: float  # Of the smaller change.


def fingerprint(diff: str) -> tuple[int, ...]:
    """The lowest hashes of the telling lines in `git diff -U0`'s output, which may be cut short.

    The lowest are a fair sample, and the same sample of the same change.
    """
    changes = {
        sign + _LAYOUT.sub("", line)
        for sign, line in _changed_lines(diff[:MAX_DIFF])
        if not _TRIVIAL.match(line) and len(_LETTER.findall(line)) >= MIN_LINE_LETTERS
    }
    # A line that is both removed and added was only moved or laid out anew.
    real = (line for line in changes if not {f"+{line[1:]}", f"-{line[1:]}"} <= changes)
    return tuple(nsmallest(MAX_LINES, {crc32(line.encode(errors="replace")) for line in real}))


def shared(ours: tuple[int, ...], theirs: tuple[int, ...]) -> Shared:
    if not (ours and theirs and (both := len(set(ours).intersection(theirs)))):
        return Shared(0, 0.0)
    # Above the last hash of a full fingerprint, nothing is known of that change.
    known = min((each[-1] for each in (ours, theirs) if len(each) == MAX_LINES), default=2**32)
    return Shared(both, both / min(sum(line <= known for line in each) for each in (ours, theirs)))


def _changed_lines(diff: str) -> Iterator[tuple[str, str]]:
    in_hunk, wanted = False, True
    for line in diff.split("\n"):
        if line.startswith("diff "):
            in_hunk = False
        elif line.startswith("@@"):
            in_hunk = True
        elif not in_hunk:
            if (header := _FILE_HEADER.match(line)) and header["path"] != "/dev/null":
                wanted = not (is_incidental(header["path"]) or _LICENCE.fullmatch(header["path"]))
        elif wanted and line.startswith(("+", "-")):
            yield line[0], line[1:MAX_LINE_LENGTH].strip()
