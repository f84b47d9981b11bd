"""Telling a queue what it should read again, and giving it a turn."""

from bot.change import Change
from bot.store.jobs import Kind

_RUNNING = "build ->> 'state' IN ('starting', 'running')"


async def wake(change: Change) -> None:
    await _turns(change, "SELECT DISTINCT branch FROM entries WHERE repository = $1")


async def base_moved(change: Change, branch: str) -> None:
    await _turns(change, "SELECT branch FROM entries WHERE repository = $1 AND branch = $2", branch)


async def pull_changed(change: Change, number: int) -> None:
    await _hint(change, "entries", "$2 IN (number, parent)", number)


async def checks_changed(change: Change, sha: str) -> None:
    await _hint(change, "entries", "head = $2", sha)
    await _hint(change, "builds", f"build ->> 'sha' = $2 AND {_RUNNING}", sha)


async def config_changed(change: Change) -> None:
    await _hint(change, "entries", "true")
    await _hint(change, "builds", _RUNNING)


async def deliveries_may_be_lost(change: Change) -> None:
    """An entry that is ready needs no hint: it is read again before it lands."""
    await _hint(change, "entries", "progress -> 'waiting_for' <> 'null'")
    await _hint(change, "builds", _RUNNING)
    await wake(change)


async def _hint(change: Change, table: str, condition: str, *arguments: object) -> None:
    await _turns(
        change,
        f"""UPDATE {table} SET hints = hints + 1
            WHERE repository = $1 AND {condition} RETURNING branch""",
        *arguments,
    )


async def _turns(change: Change, branches: str, *arguments: object) -> None:
    for branch in await change.db.column(str, branches, change.repository, *arguments):
        change.request(Kind.QUEUE, branch)
