"""Working through the stored deliveries, a repository's in order of arrival."""

import logging
from datetime import datetime

import asyncpg
import msgspec
from structlog.contextvars import bound_contextvars

from bot import installations
from bot.app import App
from bot.repo import Repo
from bot.store import deliveries, jobs
from bot.store.database import OUTAGE
from bot.store.deliveries import Delivery
from bot.store.jobs import WHOLE_APP, Job, Kind
from handlers import events
from handlers.payloads import Payload

log = logging.getLogger(__name__)

BATCH = 500
MOST_NAMED = 10

Readable = list[tuple[Delivery, Payload]]


async def drain(app: App, scope: int) -> datetime | None:
    batch = await deliveries.waiting(app.db, scope, BATCH)
    readable: Readable = []
    for delivery in batch:
        try:
            readable.append((delivery, read(delivery.event, delivery.body)))
        except Exception as error:
            await _set_aside(app, delivery, error)

    repo = await Repo.load(app, scope)
    with bound_contextvars(delivery=_named(batch)):
        if moved := _installations_to_refresh(repo, readable):
            repo = repo or await _introduce(app, scope, readable)
            await jobs.request(app.db, moved, app.clock.now())
        if repo:
            await _route(repo, (await app.identity()).login, readable)
        else:
            await deliveries.mark_handled(app.db, [delivery for delivery, _ in readable])
    return app.clock.now() if len(batch) == BATCH else None


def _named(batch: list[Delivery]) -> str | None:
    """Deliveries that are routed together share their jobs, whose log lines name them all."""
    return " ".join(delivery.guid for delivery in batch) if len(batch) <= MOST_NAMED else None


def read(event: str, body: bytes) -> Payload:
    shape = events.ROUTES[event][0] if event in events.ROUTES else Payload
    return msgspec.json.decode(body, type=shape)


def _installations_to_refresh(repo: Repo | None, readable: Readable) -> list[Job]:
    return [
        Job(WHOLE_APP, Kind.INSTALLATION, str(payload.installation.id))
        for delivery, payload in readable
        if payload.installation
        if not repo or delivery.event in events.INSTALLATION_EVENTS or _has_moved(repo, payload)
    ]


def _has_moved(repo: Repo, payload: Payload) -> bool:
    """The news of a rename or a transfer may have been lost."""
    return bool(payload.repository and payload.repository.full_name != repo.record.full_name)


async def _introduce(app: App, scope: int, readable: Readable) -> Repo | None:
    """A repository's first events can outrun the news of its installation."""
    for _, payload in readable:
        if payload.installation and (named := payload.repository):
            await installations.introduce(app, scope, payload.installation.id, named.full_name)
            return await Repo.load(app, scope)
    return None


async def _route(repo: Repo, own_login: str, readable: Readable) -> None:
    """In one transaction. If that fails, one by one, so that only the one at fault is lost."""
    try:
        async with repo.change() as change:
            context = events.Context(repo, change, own_login)
            for delivery, payload in readable:
                if delivery.event in events.ROUTES:
                    await events.ROUTES[delivery.event][1](context, payload)
            await deliveries.mark_handled(change.db, [delivery for delivery, _ in readable])
    except (*OUTAGE, asyncpg.TransactionRollbackError):
        raise
    except Exception as error:
        if len(readable) == 1:
            await _set_aside(repo.app, readable[0][0], error)
        else:
            for one in readable:
                await _route(repo, own_login, [one])


async def _set_aside(app: App, delivery: Delivery, error: Exception) -> None:
    log.error("A delivery is a dead letter", exc_info=error, extra={"delivery": delivery.guid})
    await deliveries.mark_handled(app.db, [delivery], error=repr(error))
