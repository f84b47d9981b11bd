"""After downtime, asking GitHub for the deliveries that failed. It never retries by itself."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from bot.app import App
from bot.github import hooks
from bot.github.errors import NotFound, Rejected
from bot.store import deliveries

log = logging.getLogger(__name__)

CLOCK_DRIFT = timedelta(minutes=1)
NEWEST_READ = 5000  # Reconciling finds what the older ones pointed at.
PER_MINUTE = 60


async def ask_again(app: App, downtime: str) -> datetime | None:
    """Each delivery is asked for once for each downtime, the oldest first."""
    if app.polls:
        return None
    start, end = map(datetime.fromisoformat, downtime.split("/"))
    attempts = await _attempts_since(app, start - CLOCK_DRIFT)
    settled = {a.guid for a in attempts if a.succeeded or (a.redelivery and a.delivered_at >= end)}
    failed = {a.guid: a for a in reversed(attempts) if a.guid not in settled}
    stored = await deliveries.known(app.db, list(failed))  # Only their answers were lost.
    missing = [attempt for guid, attempt in failed.items() if guid not in stored]
    asked = 0
    for attempt in missing[:PER_MINUTE]:
        with suppress(Rejected):  # It has become too old.
            await hooks.redeliver(app.github.client, attempt)
            asked += 1
            log.info("Asked GitHub to deliver again", extra={"delivery": attempt.guid})
    return app.clock.now() + timedelta(minutes=1) if asked and missing[PER_MINUTE:] else None


async def _attempts_since(app: App, start: datetime) -> list[hooks.Attempt]:
    attempts: list[hooks.Attempt] = []
    with suppress(NotFound):  # The app has no webhook.
        async for attempt in hooks.attempts(app.github.client):
            if attempt.delivered_at < start or len(attempts) == NEWEST_READ:
                break
            attempts.append(attempt)
    return attempts
