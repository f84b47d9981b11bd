from dataclasses import replace

import pytest
from yarl import URL

from handlers.dashboard import live
from handlers.playground import settings_for
from handlers.server import serving
from tests.dashboard.visitor import ROOT

PAGES = ("", "/queue", "/trends", "/knowledge", "/log", "/live")


@pytest.fixture(autouse=True)
def unthrottled(monkeypatch):
    monkeypatch.setattr(live, "THROTTLE_SECONDS", 0)


async def test_signing_in_leads_back_to_the_page_and_only_to_a_page_of_ours(world, visit):
    visitor = await visit()
    for path in PAGES:
        page = await visitor.open(path)
        assert (page.status, "Sign in with GitHub" in page.text) == (401, True)

    for wanted in ("https://example.invalid/", "//example.invalid", "/\\example.invalid", "/r/\n"):
        assert (await visitor.sign_in("reader", wanted)).headers["Location"] == "/"
    back = await visitor.sign_in("reader", f"{ROOT}/log?kind=claim")

    assert back.headers["Location"] == f"{ROOT}/log?kind=claim"
    assert all(
        "HttpOnly" in cookie and "SameSite=Lax" in cookie and "ghu_" not in cookie
        for cookie in back.headers.get_list("Set-Cookie")
    )
    front = await visitor.open(root="/")
    assert "acme/shop" in front.text
    assert "default-src 'none'" in front.headers["Content-Security-Policy"]


async def test_a_sign_in_works_once_and_only_in_the_browser_that_began_it(world, visit):
    visitor, other = await visit(), await visit()
    address = await visitor.callback("reader")
    await other.callback("admin")

    assert (await other.http.get(address)).status_code == 400
    wrong = await visitor.http.get(str(URL(address).update_query(code="wrong")))
    assert (wrong.status_code, "bad_verification_code" in wrong.text) == (400, True)
    assert (await visitor.http.get(address)).status_code == 303
    assert (await visitor.http.get(address)).status_code == 400
    assert (await other.open()).status == 401


async def test_a_session_outlasts_a_restart_but_not_signing_out_revoking_or_eight_hours(
    world, visit
):
    leaver, copy, stayer = await visit("writer"), await visit(), await visit("writer")
    copy.http.cookies = leaver.http.cookies
    await world.restart()
    assert (await copy.open()).status == 200

    await leaver.post("/auth/logout", {"csrf": (await leaver.open()).csrf})
    assert [(await each.open()).status for each in (leaver, copy, stayer)] == [401, 401, 200]

    revoker = await visit("reader")
    world.github.revoke_authorization("reader")
    assert (await revoker.open()).status == 401

    world.clock.advance(hours=8)
    assert (await stayer.open()).status == 401


async def test_a_repository_that_may_not_be_read_is_like_one_that_is_not_there(world, visit):
    await world.github.add_repository("other/vault", roles={"admin": "admin"}, private=True)
    world.github.install("other", ["other/vault"])
    await world.settle()
    admin, reader = await visit("admin"), await visit("reader")

    assert "other/vault" in (await admin.open(root="/")).text
    assert "vault" not in (await reader.open(root="/")).text
    for path in PAGES:
        hidden = await reader.open(path, "/r/other/vault")
        missing = await reader.open(path, "/r/other/nothing")
        assert (hidden.status, hidden.html) == (404, missing.html)


async def test_a_live_page_hears_of_changes_until_access_is_lost(world, visit):
    world.repository.private = True
    reader, agent = await visit("reader"), world.agent("scout")
    async with reader.listening() as messages:
        assert await anext(messages) == "changed"
        await agent("heartbeat")
        assert await anext(messages) == "changed"

        del world.repository.roles[world.github.account("reader")]
        world.clock.advance(minutes=1)
        await agent("heartbeat")
        assert [message async for message in messages][-1] == "lost"
    assert (await reader.open()).status == 404


async def test_a_form_from_anywhere_else_does_nothing(world, visit):
    writer, admin = await visit("writer"), await visit("admin")

    for fields in ({}, {"csrf": "é"}, {"csrf": (await admin.open()).csrf}):
        for path in (f"{ROOT}/do/pause", "/auth/logout"):
            assert (await writer.post(path, fields)).status == 403
    assert await world.events("queue.paused") == []
    assert (await writer.open()).status == 200


async def test_the_front_page_says_what_to_set_and_https_makes_cookies_secure(world):
    settings = settings_for(world.github, world.database_url, world.folder)
    async with serving(replace(settings, client_secret=""), world.clock, works=False) as server:
        assert "GITHUB_CLIENT_SECRET" in (await world.http.get(server.url)).text

    hosted = replace(settings, public_url="https://dibs.invalid")
    async with serving(hosted, world.clock, works=False) as server:
        away = await world.http.get(f"{server.url}/auth/login")
    query = URL(away.headers["Location"]).query
    assert query["redirect_uri"] == "https://dibs.invalid/auth/callback"
    assert query["code_challenge_method"] == "S256"
    assert away.headers["Set-Cookie"].startswith("__Host-")
    assert "Secure" in away.headers["Set-Cookie"]
