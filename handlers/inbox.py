"""Working through the stored deliveries, a repository's in order of arrival."""

import logging
from datetime import datetime

import msgspec

from bot import installations
from bot.app import App
from bot.repo import Repo
from bot.store import deliveries, jobs
from bot.store.deliveries import Delivery
from bot.store.jobs import WHOLE_APP, Job, Kind
from handlers import events
from handlers.payloads import Payload

log = logging.getLogger(__name__)

BATCH = 100


async def drain(app: App, scope: int) -> datetime | None:
    batch = await deliveries.waiting(app.db, scope, BATCH)
    errors: dict[str, str | None] = {delivery.guid: None for delivery in batch}
    readable = []
    for delivery in batch:
        try:
            readable += _read(delivery)
        except ValueError as error:
            log.error("Delivery %s could not be read: %s", delivery.guid, error)
            errors[delivery.guid] = str(error)

    repo = await Repo.load(app, scope)
    if moved := _installations_to_refresh(repo, readable):
        repo = repo or await _introduce(app, scope, readable)
        async with app.db.transaction() as db:
            await jobs.request(db, moved, app.clock.now())
    if repo:
        await _route(repo, readable, errors)
    else:
        await deliveries.mark_handled(app.db, errors)
    return app.clock.now() if len(batch) == BATCH else None


def _read(delivery: Delivery) -> list[tuple[Delivery, Payload]]:
    if delivery.event in events.ROUTES:
        shape = events.ROUTES[delivery.event][0]
    elif delivery.event in events.INSTALLATION_EVENTS:
        shape = Payload
    else:
        return []
    return [(delivery, msgspec.json.decode(delivery.payload, type=shape))]


def _installations_to_refresh(
    repo: Repo | None, readable: list[tuple[Delivery, Payload]]
) -> list[Job]:
    return [
        Job(WHOLE_APP, Kind.INSTALLATION, str(payload.installation.id))
        for delivery, payload in readable
        if payload.installation and (not repo or delivery.event in events.INSTALLATION_EVENTS)
    ]


async def _introduce(app: App, scope: int, readable: list[tuple[Delivery, Payload]]) -> Repo | None:
    """A repository's first events can outrun the news of its installation."""
    for _, payload in readable:
        if payload.installation and (named := payload.repository):
            await installations.introduce(app, scope, payload.installation.id, named.full_name)
            return await Repo.load(app, scope)
    return None


async def _route(
    repo: Repo, readable: list[tuple[Delivery, Payload]], errors: dict[str, str | None]
) -> None:
    own_login = (await repo.app.identity()).login
    async with repo.change() as change:
        context = events.Context(repo, change, own_login)
        for delivery, payload in readable:
            if delivery.event in events.ROUTES:
                await events.ROUTES[delivery.event][1](context, payload)
        await deliveries.mark_handled(change.db, errors)
