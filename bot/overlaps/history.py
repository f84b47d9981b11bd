"""Reading a file of past pull requests, and feeding them through the detector in order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from heapq import heappop, heappush
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from bot.markdown import one_line
from bot.overlaps import intent
from bot.overlaps.index import Findings, Index
from bot.overlaps.keywords import without_comments
from bot.overlaps.signals import WEIGHTS, Signals
from bot.overlaps.work import Work, describe

MAX_LINE = 4_000_000
YEARS = range(1970, 3000)
MAX_FILES = 3000  # As many as GitHub lists.


class HistoryError(Exception):
    """Says what is wrong with the file, and where."""


class Record(Struct, frozen=True):
    repo: str
    number: int
    title: str
    created_at: str
    closed_at: str | None = None
    author: str | int | None = None
    body: str | None = None
    files: list[str] | None = None
    branch: str | None = None
    base: str | None = None
    diff: str | None = None


class Past(Struct, frozen=True):
    repo: str
    number: int
    work: Work
    closed_at: datetime | None  # Apart from the work, since the detector may not know it yet.


def read(file: Path) -> Iterator[Past]:
    decoder = msgspec.json.Decoder(Record, strict=False)
    seen: dict[tuple[str, int], int] = {}
    for number, line in _lines(file):
        where = f"{file}, line {number}"
        if line.startswith("["):
            raise HistoryError(f"{where}: this is an array. `jq -c '.[]'` makes lines of it.")
        try:
            past = _past(decoder.decode(line))
        except UnicodeError:
            raise HistoryError(f"{where}: this is not UTF-8 text. Save it as UTF-8.") from None
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise HistoryError(f"{where}: {error}.") from None
        if (first := seen.setdefault((past.repo.lower(), past.number), number)) != number:
            raise HistoryError(f"{where}: {past.repo}#{past.number} is already on line {first}.")
        yield past


def unfold(history: Iterable[Past], weights: Signals = WEIGHTS) -> Iterator[tuple[Past, Index]]:
    """Each pull request with its repository's index as it was then. The caller puts it in."""
    indexes: dict[str, Index] = defaultdict(lambda: Index(weights=weights))
    closings: dict[str, list[tuple[datetime, str]]] = defaultdict(list)
    for past in history:
        index, waiting = indexes[past.repo.lower()], closings[past.repo.lower()]
        while waiting and waiting[0][0] <= past.work.opened_at:
            at, key = heappop(waiting)
            index.merge(key, at)
        yield past, index
        if past.closed_at:
            heappush(waiting, (past.closed_at, past.work.key))


def replay(history: Iterable[Past], weights: Signals = WEIGHTS) -> Iterator[tuple[Past, Findings]]:
    for past, index in unfold(history, weights):
        findings = index.search(past.work, past.work.opened_at)
        index.put(replace(past.work, peak=findings.peak))
        yield past, findings


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    try:
        with file.open(encoding="utf-8", errors="surrogateescape") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise HistoryError(f"{file}, line {number}: over {MAX_LINE:,} characters.")
                if content := line.lstrip("\ufeff").strip():  # Joined files keep their BOMs.
                    yield number, content
    except OSError as error:
        raise HistoryError(f"Cannot read {file}: {error.strerror}.") from None


def _past(record: Record) -> Past:
    body = record.body or ""
    work = describe(
        str(record.number),
        opened_at=_time("created_at", record.created_at),
        agent="" if record.author is None else str(record.author),
        title=record.title,
        body=body,
        files=(record.files or [])[:MAX_FILES],
        tasks=intent.closes(f"{record.title}\n{without_comments(body)}"),
        branch=record.branch or "",
        base=record.base or "",
        diff=record.diff or "",
    )
    closed_at = _time("closed_at", record.closed_at) if record.closed_at else None
    return Past(one_line(record.repo), record.number, work, closed_at)


def _time(field: str, text: str) -> datetime:
    with suppress(ValueError):
        if (time := datetime.fromisoformat(text.strip())).year in YEARS:
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    raise ValueError(f"`{field}` is {text[:40]!r}, not a time like 2026-01-31T09:30:00Z")
