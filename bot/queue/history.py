"""What the event log says of pull requests that have left the queue."""

from collections.abc import Iterable

from bot.store.database import Queries


async def ejections(db: Queries, repository: int, pulls: Iterable[int]) -> dict[int, str]:
    """Why each of these was ejected, if it was and has not been queued since."""
    found = await db.source.fetch(
        """SELECT pull, data ->> 'reason' FROM unnest($2::integer[]) AS pull, LATERAL (
               SELECT kind, data FROM events
               WHERE repository = $1 AND kind LIKE 'queue.%' AND data -> 'pull' = to_jsonb(pull)
               ORDER BY id DESC LIMIT 1) AS latest
           WHERE kind = 'queue.ejected'""",
        repository,
        list(pulls),
    )
    return {row[0]: row[1] for row in found}
