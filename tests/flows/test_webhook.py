import asyncio
import json
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import httpx
import pytest

from bot.settings import Settings
from bot.store import deliveries, jobs
from bot.store.jobs import WHOLE_APP
from handlers import events, payloads
from handlers.server import serving
from handlers.webhook import MAX_BODY
from tests.deliveries import about, deliver, signed
from tests.postgres import connected

SECRET = "a secret, with ü"
ACTION = "100% + café"
BODY = json.dumps({"action": ACTION, "zen": "unread"}, ensure_ascii=False).encode()
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


class Receiver:
    """A server with no app id, where deliveries stay as they were stored."""

    def __init__(self, server, http):
        self.server, self.http = server, http

    async def post(self, body=BODY, headers=None):
        headers = headers or signed(SECRET, body)
        return (await self.http.post("/webhook", content=body, headers=headers)).status_code

    async def stored(self):
        waiting = await deliveries.waiting(self.server.db, WHOLE_APP, 1000)
        return [json.loads(delivery.body)["action"] for delivery in waiting]


@asynccontextmanager
async def receiving(database_url, clock, tls, secret):
    settings = Settings(webhook_secret=secret, database_url=database_url, port=0)
    async with (
        serving(settings, clock) as server,
        httpx.AsyncClient(base_url=server.url, verify=tls, trust_env=False) as http,
    ):
        yield Receiver(server, http)


@pytest.fixture
async def receiver(database_url, clock, tls):
    async with receiving(database_url, clock, tls, SECRET) as receiver:
        yield receiver


async def test_json_and_form_bodies_are_stored_alike(receiver):
    form = urlencode({"payload": BODY}).encode()

    assert await receiver.post() == await receiver.post(form, signed(SECRET, form) | FORM) == 202
    assert await receiver.stored() == [ACTION, ACTION]


async def test_repeats_are_stored_once_even_when_they_arrive_together(receiver):
    posts = [receiver.post(BODY, signed(SECRET, BODY, guid=f"id-{n % 5}")) for n in range(20)]

    assert set(await asyncio.gather(*posts)) == {202}
    assert len(await receiver.stored()) == 5


async def test_a_bad_or_missing_signature_is_refused(receiver):
    unsigned = signed(SECRET, BODY)
    del unsigned["X-Hub-Signature-256"]
    garbled = unsigned | {"X-Hub-Signature-256": "sha256=é".encode()}

    for headers in (unsigned, garbled, signed("another", BODY), signed(SECRET, b"{}")):
        assert await receiver.post(BODY, headers) == 401
    assert await receiver.stored() == []


async def test_with_no_secret_nothing_is_accepted(database_url, clock, tls):
    async with receiving(database_url, clock, tls, secret="") as receiver:
        assert await receiver.post(BODY, signed("", BODY)) == 401


async def test_a_malformed_delivery_is_refused(receiver):
    deep = b'{"a":' + b"[" * 100_000
    for body in (b"", b"{", b"[]", b"\xff", deep, b'{"repository": {"id": 1e40}}'):
        assert await receiver.post(body) == 400
    for body in (b"other=1", b"payload=%7B", b"payload=\xff"):
        assert await receiver.post(body, signed(SECRET, body) | FORM) == 400
    for header in ("X-GitHub-Event", "X-GitHub-Delivery"):
        assert await receiver.post(BODY, signed(SECRET, BODY) | {header: ""}) == 400
    assert await receiver.stored() == []


async def test_the_size_limit_holds_with_or_without_a_length(receiver):
    async def in_chunks(body):
        yield body

    largest = b"{}".ljust(MAX_BODY)
    too_large = largest + b" "

    assert await receiver.post(largest) == 202
    assert await receiver.post(too_large) == 413
    assert await receiver.post(in_chunks(too_large), signed(SECRET, too_large)) == 413
    assert len(await receiver.stored()) == 1


async def test_nothing_is_acknowledged_while_the_database_is_down(receiver, databases):
    name = await receiver.server.db.value("SELECT current_database()")
    async with connected(databases.url("postgres")) as admin:
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        await admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name
        )
        assert await receiver.post() == (await receiver.http.get("/healthz")).status_code == 503
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert await receiver.post() == 202
    assert await receiver.stored() == [ACTION]
    assert (await receiver.http.get("/healthz")).json()["database"] == "ok"


async def test_a_command_that_is_delivered_twice_is_answered_once(world):
    issue = await world.admin.open_issue()
    world.github.faults.repeat_deliveries = 1
    await world.writer.comment(issue, "/dibs help")

    [answer] = await world.news(issue)
    assert answer.count("says which agent is speaking") == 1


async def test_bad_deliveries_become_dead_letters_and_hold_up_no_other(world, monkeypatch):
    async def crash(context, event):
        context.change.log("half.done")
        raise KeyError("\0")

    monkeypatch.setitem(events.ROUTES, "crash", (payloads.Payload, crash))
    issue = await world.admin.open_issue()
    bad = {
        "absurd": ("issues", about(world, action="opened", issue={"number": 10**30})),
        "crash": ("crash", about(world)),
        "nul": ("status", about(world, state="success", sha="\0")),
    }
    # The repository's lock keeps them all waiting, so that they share a batch.
    async with world.hurrying(), world.db.transaction() as db:
        await db.run("SELECT FROM repositories FOR NO KEY UPDATE")
        await deliver(world, "ping", about(world))
        for guid, (event, payload) in bad.items():
            assert (await deliver(world, event, payload, guid)).status_code == 202
        await world.writer.comment(issue, "/dibs claim")
        await world.github.idle()

    assert await world.labels(issue) == {"dibs:claimed"}
    assert await world.events("half") == []
    await world.writer.comment(issue, "/dibs release")
    await world.advance(days=9)
    assert await world.db.value("SELECT count(*) FROM deliveries") == len(bad)
    letters = await jobs.dead_letters(world.db)
    assert {letter.subject for letter in letters} == {f"delivery {guid}" for guid in bad}
    assert (await world.http.get(f"{world.server.url}/healthz")).json()["dead_letters"] == 3
    await world.reader.comment(issue, "/dibs status")
    assert "gave up on `delivery nul`" in (await world.news(issue))[-1]
    whole = await world.db.value("SELECT body FROM deliveries WHERE guid = 'absurd'")
    assert json.loads(whole) == bad["absurd"][1]
    await world.advance(days=22)
    assert await jobs.dead_letters(world.db) == []
