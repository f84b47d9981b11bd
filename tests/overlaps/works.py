from datetime import UTC, datetime
from functools import cache

from bot.overlaps.index import Index
from bot.overlaps.work import describe

NOW = datetime(2026, 1, 31, tzinfo=UTC)
CLIENT = "pay/client.py"


def pull(number, title, *files, **more):
    usual = {"agent": f"agent-{number}", "base": "main", "files": files}
    return describe(str(number), opened_at=NOW, title=title, **usual | more)


@cache
def crowd(title, *files):
    """Enough other work to make a repository mature."""
    return [pull(n, f"{title} topic{n} area{n}", f"src/{n}.py", *files) for n in range(100, 400)]


def search(work, *others):
    return Index(others).search(work, NOW)


def flagged(work, *others):
    return [int(match.key) for match in search(work, *others).flagged]
