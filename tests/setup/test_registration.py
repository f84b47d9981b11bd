import html
import json
import logging
import re
from contextlib import AsyncExitStack
from dataclasses import replace

import httpx
import pytest

from bot.sandbox import Sandbox
from bot.settings import Settings, as_environment, from_environment
from handlers.playground import REPOSITORY
from handlers.server import serving
from handlers.setup.manifest import Choices, Mistake, manifest, manifest_for, read_choices
from tests.world import World

FORM = {"name": "Dibs", "organization": "acme", "github": "github.com", "public_url": ""}


@pytest.fixture
async def blank(tmp_path, database_url, clock, tls, monkeypatch):
    """A world whose server knows of no app."""
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        github = await enter(Sandbox(tmp_path / "github", manifest(), now=clock.now))
        http = await enter(httpx.AsyncClient(verify=tls, trust_env=False))
        world = World(tmp_path, database_url, clock, github, http)
        world.settings = Settings(
            api_url=github.api_url,
            database_url=database_url,
            port=0,
            git_cache=tmp_path / "git",
            paced=False,
        )
        monkeypatch.setattr("tests.world.settings_for", lambda *_: world.settings)
        await world.populate()
        await world.start()
        stack.push_async_callback(world.stop)
        yield world


async def confirm(world, **form):
    """Fill in the page and confirm on GitHub. Gives the address that GitHub sends one back to."""
    form = FORM | {"github": world.settings.web_url} | form
    page = (await world.http.post(world.server.setup_url, data=form)).text
    state = re.search(r"/organizations/acme/settings/apps/new\?state=([\w-]+)", page)[1]
    sent = json.loads(html.unescape(re.search(r'name="manifest" value="(.*)"', page)[1]))
    query = {"code": world.github.register(sent, owner="acme"), "state": state}
    return httpx.URL(sent["redirect_url"], params=query)


async def health(world):
    return (await world.http.get(f"{world.server.url}/healthz")).json()


@pytest.mark.parametrize("mode", ["webhooks", "polling"])
async def test_from_the_link_to_a_first_claim_with_no_restart(blank, mode, caplog):
    world, link = blank, blank.server.setup_url
    for logger in ("bot", "handlers"):
        caplog.set_level(logging.DEBUG, logger)
    assert link.startswith("http://localhost:")
    assert (await health(world))["status"] == "awaiting setup"
    back = await confirm(world, public_url=world.server.url if mode == "webhooks" else "")

    onward = (await world.http.get(back)).headers["location"]

    assert onward.endswith("/dibs/installations/new")
    await world.settle()
    world.github.install("acme", [REPOSITORY])
    await world.advance(seconds=3)
    issue = await world.admin.open_issue()
    await world.writer.comment(issue, "/dibs claim")
    await world.advance(seconds=15)
    assert await world.labels(issue) == {"dibs:claimed"}
    assert (await health(world)).items() >= {"status": "ok", "mode": mode}.items()
    assert f"Mode: {mode}" in caplog.text
    for used in (link, back):
        assert "already set up" in (await world.http.get(used)).text

    app, settings = world.github.app, world.server.settings
    logged = str([vars(record) for record in caplog.records])
    for secret in ("PRIVATE KEY", app.client_secret, app.webhook_secret, back.params["code"]):
        assert secret not in logged
    local = {name: getattr(settings, name) for name in ("database_url", "port", "git_cache")}
    assert replace(from_environment(as_environment(settings)), **local, paced=False) == settings
    await world.restart()
    assert (world.server.settings, world.server.setup_url) == (settings, None)


async def test_without_the_secret_or_the_state_it_refuses(blank):
    http, url = blank.http, blank.server.url
    back = await confirm(blank)

    for query in ("", "?secret=", "?secret=wrong", "?secret=é"):
        assert (await http.get(f"{url}/setup{query}")).status_code == 403
        assert (await http.post(f"{url}/setup{query}", data=FORM)).status_code == 403
    for wrong in (back.copy_set_param("state", "wrong"), back.copy_remove_param("state")):
        assert (await http.get(wrong)).status_code == 403
    assert (await http.get(back.copy_set_param("code", "stale"))).status_code == 400
    page = await http.post(blank.server.setup_url, data=FORM | {"organization": '"><b>'})
    assert (page.status_code, "<b>" in page.text) == (422, False)

    assert (await health(blank))["credentials"] == "missing"
    assert (await http.get(back)).status_code == 303


async def test_a_key_that_could_not_be_saved_is_saved_on_a_reload(blank):
    back = await confirm(blank)
    await blank.db.run("ALTER TABLE registration ADD CONSTRAINT broken CHECK (false)")
    assert (await blank.http.get(back)).status_code == 503

    await blank.db.run("ALTER TABLE registration DROP CONSTRAINT broken")
    assert (await blank.http.get(back)).status_code == 303
    assert blank.server.settings.private_key == blank.github.app.private_key


async def test_a_worker_process_takes_up_the_app_that_another_registered(blank, monkeypatch):
    monkeypatch.setattr("handlers.server.REGISTRATION_CHECK_SECONDS", 0.01)
    async with serving(blank.settings, blank.clock, listens=False) as other:
        assert (other.url, other.setup_url, other.worker) == ("", None, None)
        await blank.http.get(await confirm(blank))
        while not other.worker:
            await blank.db.value("SELECT 1")
        assert other.settings.app_id == str(blank.github.app.id)


def test_choices_are_read_as_people_type_them():
    typed = {
        "name": "  Acme   Dibs ",
        "organization": " https://github.com/acme/ ",
        "github": "HTTPS://GitHub.com/",
        "public_url": "Dibs.example.com/webhook ",
    }
    choices = read_choices(typed)
    assert choices == Choices("Acme Dibs", "acme", Settings.api_url, "https://dibs.example.com")

    own = read_choices(FORM | {"organization": "", "github": "ghe.example.com:8443/acme"})
    assert own.registration_url == "https://ghe.example.com:8443/settings/apps/new"


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("name", " "),
        ("name", "x" * 35),
        ("organization", "Acme Inc"),
        ("github", "ftp://example.com"),
        ("github", "example.com:port"),
        ("public_url", "localhost:3000"),
        ("public_url", "example.com/dibs"),
        ("public_url", "not an address"),
    ],
)
def test_a_mistake_names_its_field(field, text):
    with pytest.raises(Mistake) as caught:
        read_choices(FORM | {field: text})
    assert caught.value.field == field


def test_the_manifest_has_a_webhook_only_with_a_public_address():
    origin, public = "http://localhost:3000", "https://dibs.example.com"
    laptop = manifest_for(read_choices(FORM), origin)
    hosted = manifest_for(read_choices(FORM | {"public_url": public}), origin)

    assert hosted.keys() - laptop.keys() == {"hook_attributes", "default_events"}
    assert hosted["callback_urls"][:2] == [f"{public}/auth/callback", f"{origin}/auth/callback"]
    assert (hosted["setup_url"], laptop["setup_url"]) == (f"{public}/", f"{origin}/")
