"""The running app takes each of GitHub's example webhooks without an error."""

from collections import Counter

import pytest

from bot.store import jobs
from handlers import events
from tests.contract.examples import examples
from tests.deliveries import deliver


def readdressed(payload, world):
    """The same payload, about the world's repository, where Dibs is at work."""
    ids = {"repository": world.repository.id, "installation": world.installation.id}
    return payload | {key: payload[key] | {"id": id} for key, id in ids.items() if payload.get(key)}


@pytest.fixture
def routed(monkeypatch):
    """How many deliveries of each event got through its route, in an active repository."""
    counts = Counter()
    for event, (shape, route) in events.ROUTES.items():

        async def counted(context, payload, event=event, route=route):
            await route(context, payload)
            counts[event] += context.repo.record.active

        monkeypatch.setitem(events.ROUTES, event, (shape, counted))
    return counts


async def deliver_all(world, payloads):
    for event, payload in payloads:
        response = await deliver(world, event, payload)
        assert response.status_code == 202, (event, response.text)
    await world.settle()
    assert await jobs.dead_letters(world.db) == []
    assert await world.db.value("SELECT count(*) FROM deliveries WHERE NOT handled") == 0


async def test_each_example_is_taken_as_it_is(world):
    await deliver_all(world, examples())


async def test_each_example_is_routed_in_an_active_repository(world, routed):
    await world.admin.open_issue()
    await world.writer.open_pull()  # Most examples are about #1 or #2.
    routed.clear()

    await deliver_all(
        world, [(event, readdressed(payload, world)) for event, payload in examples()]
    )

    assert routed == Counter(event for event, _ in examples() if event in events.ROUTES)
    assert set(routed) == set(events.ROUTES)
