"""What a caller with no rights, or with a bad token, can make Dibs spend."""

import asyncio
import gc
import weakref
from datetime import timedelta

import httpx
import pytest

from bot import recent, tokens
from tests.dashboard.visitor import Visitor


@pytest.fixture
def little_room(monkeypatch):
    monkeypatch.setattr(tokens, "MAX_GUESTS", 3)
    monkeypatch.setattr(tokens, "MAX_GUESTS_OF_A_LOGIN", 2)
    monkeypatch.setattr(tokens, "ASKED_AT_ONCE", 1)


async def test_a_guest_is_answered_from_the_store_and_shown_no_buttons(scene, tls):
    world, ada = scene.world, scene.world.agent("ada")
    roles = {"reader": "read", "writer": "write"}
    await world.github.add_repository("acme/vault", roles=roles, private=True)
    world.github.install("acme", ["acme/shop", "acme/vault"])
    elsewhere = await world.person("writer", "acme/vault").open_issue()
    await ada(f"gate add gh:issue acme/vault#{elsewhere} --blocks bd-1")
    await ada(f"queue {scene.pulls[0]}")
    await world.writer.close(closed := scene.pulls[1])
    reader, before = world.agent(login="reader"), world.calls()

    assert (await reader(f"wait {closed}")).outcome == "free"
    assert "has not seen a #99" in await reader.refused("wait 99")
    assert (await reader("gate list")).gates[-1].target == f"acme/vault#{elsewhere}"
    async with httpx.AsyncClient(verify=tls, trust_env=False) as browser:
        await (visitor := Visitor(world, browser)).sign_in("reader")
        for path in ("", "/queue", "/trends", "/knowledge", "/log"):
            page = await visitor.open(path)
            assert (page.status, "/do/" in page.html) == (200, False)
    assert world.calls() == before

    bot = scene.bot("listed[bot]", scene.other_installation)
    world.github.suspend(scene.other_installation)
    await world.agent(token=bot.token)("claims", status=401)


async def test_guests_have_only_so_much_room_and_take_none_from_a_writer(little_room, world):
    world.person("stranger")
    reader, stranger = world.agent(login="reader"), world.agent(login="stranger")
    ada, watch = world.agent("ada"), "watch --kind nothing --after 0"
    await ada("claim bd-1")

    async with reader.waiting(watch), reader.waiting(watch):
        assert "Too many callers" in (await reader("claims", status=503)).message
        async with stranger.waiting(watch):
            await stranger("claims", status=503)
            await ada("claim bd-2")
    while world.server.feed.followers:  # noqa: ASYNC110
        await asyncio.sleep(0.002)
    await reader("claims")

    world.clock.advance(minutes=1)  # So that the writer's token is checked again too.
    held, released = asyncio.Event(), asyncio.Event()

    async def hold():
        held.set()
        await released.wait()

    world.github.faults.before("GET", "^/user$", hold)
    flood = [asyncio.create_task(world.agent(token=f"bad{n}").send("claims")) for n in range(5)]
    await held.wait()
    while sum(each.done() for each in flood) < 2:  # noqa: ASYNC110
        await asyncio.sleep(0.002)
    await ada("claim bd-3")
    released.set()
    assert sorted(each.status for each in await asyncio.gather(*flood)) == [401] * 3 + [503] * 2


async def test_a_guests_open_pages_take_room_too(little_room, world, tls):
    async with httpx.AsyncClient(verify=tls, trust_env=False) as browser:
        await (visitor := Visitor(world, browser)).sign_in("reader")
        async with visitor.listening(), visitor.listening():
            page = await visitor.open()

    assert (page.status, "Too many callers" in page.text) == (503, True)


async def test_bad_tokens_push_nothing_that_the_installation_paid_for_out_of_memory(
    monkeypatch, world
):
    monkeypatch.setattr(recent, "MAX_KEPT", 8)
    await world.restart()
    ada = world.agent("ada")
    await ada("claim bd-1")
    before = world.calls()

    for number in range(10):
        await world.agent(token=f"bad{number}")("claims", status=401)
    await ada("claim bd-2")

    assert world.calls() == before


async def test_a_failure_is_forgotten_with_all_that_it_held(clock):
    class Secret:
        async def ask(self):
            raise ConnectionError

    answers, secret = recent.Recent(clock), Secret()
    with pytest.raises(ConnectionError):
        await answers.recall("login", secret.ask, timedelta(minutes=1))
    secret = weakref.ref(secret)
    await asyncio.sleep(0)
    gc.collect()

    assert secret() is None
