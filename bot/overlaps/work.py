"""All that the detector keeps of a pull request, a claim or a question. Its size is bounded."""

from collections.abc import Iterable
from datetime import datetime
from itertools import islice

from msgspec import Struct

from bot.overlaps import intent, lines, paths
from bot.overlaps.keywords import MAX_BRANCH, MAX_CHARACTERS, keywords, without_comments

MAX_TITLE = 256
MAX_LISTED = 20  # Of tasks, of mentions and of patterns.


class Work(Struct, frozen=True, kw_only=True, omit_defaults=True):
    key: str  # A pull request's number, or any other name that is unique in its repository.
    agent: str
    opened_at: datetime
    merged_at: datetime | None = None
    base: str = ""  # Empty if unknown.
    keywords: tuple[tuple[str, float], ...] = ()  # Not a mapping, whose order jsonb would lose.
    has_code: bool = False  # Even if all its files are incidental.
    files: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    tasks: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()  # Its tasks too.
    builds_on: tuple[str, ...] = ()
    is_revert: bool = False
    is_backport: bool = False
    bumps: str = ""
    peak: float | None = None  # From `Findings`. The threshold is learned from these.


def describe(
    key: str = "",
    *,
    opened_at: datetime,
    merged_at: datetime | None = None,
    agent: str = "",
    title: str = "",
    body: str = "",
    files: Iterable[str] = (),
    patterns: Iterable[str] = (),
    tasks: Iterable[str] = (),
    branch: str = "",
    base: str = "",
    diff: str = "",
) -> Work:
    """`patterns` are as `bot.globs.parse` spells them, and `tasks` as `bot.tasks.parse` does."""
    title, branch, files, tasks = title[:MAX_TITLE], branch[:MAX_BRANCH], list(files), _few(tasks)
    body = without_comments(body)[:MAX_CHARACTERS]
    text = f"{title}\n{body}"
    return Work(
        key=key,
        agent=agent,
        opened_at=opened_at,
        merged_at=merged_at,
        base=base,
        keywords=tuple(keywords(title, body, branch).items()),
        has_code=bool(files),
        files=paths.telling(files),
        patterns=_few(patterns),
        lines=lines.fingerprint(diff),
        tasks=tasks,
        mentions=_few([*tasks, *intent.mentions(text, branch)]),
        builds_on=_few(intent.builds_on(text)),
        is_revert=intent.is_revert(title, body),
        is_backport=intent.is_backport(title, body, branch),
        bumps=intent.bumped_package(title),
    )


def _few(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(islice(dict.fromkeys(items), MAX_LISTED))
