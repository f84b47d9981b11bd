import json

import pytest
from yarl import URL

from bot.sandbox import ApiError
from tests.sandbox.driver import app_jwt

SITE = "http://localhost:3000"
MANIFEST = {
    "name": "Dibs for Acme",
    "url": SITE,
    "redirect_url": f"{SITE}/registered",
    "setup_url": f"{SITE}/installed",
    "hook_attributes": {"url": f"{SITE}/webhook"},
    "default_permissions": {"issues": "write"},
    "default_events": ["issues"],
}


@pytest.fixture
def convert(client):
    return lambda code, api="": client(None).request(
        "POST", f"{api}/app-manifests/{code}/conversions"
    )


@pytest.mark.parametrize(
    ("settings", "owner", "api", "apps"),
    [("/organizations/acme", "acme", "", "apps"), ("", "admin", "/api/v3", "github-apps")],
)
async def test_from_a_manifest_to_an_installation(
    github, browser, client, convert, inbox, settings, owner, api, apps
):
    path = f"{settings}/settings/apps/new?state=abc"
    fields = {"manifest": json.dumps(MANIFEST | {"hook_attributes": {"url": github.webhook_url}})}
    assert f"Create GitHub App for {owner}" in (await browser.post(path, data=fields)).text
    back = URL((await browser.post(path, data=fields | {"owner": owner})).headers["Location"])
    assert (back.path, back.query["state"]) == ("/registered", "abc")

    app = (await convert(back.query["code"], api)).body
    assert app["html_url"] == f"{github.api_url}/{apps}/dibs-for-acme"
    seen = await client(app_jwt(github, key=app["pem"])).get("/app")
    assert (seen["owner"]["login"], seen["events"]) == (owner, ["issues"])
    assert seen["permissions"] == {"issues": "write", "metadata": "read"}

    page = f"{app['html_url']}/installations/new"
    assert (await browser.get(page)).text.count("Install on") == 1
    back = URL((await browser.post(page, data={"account": owner})).headers["Location"])
    [delivery] = await inbox.take()
    assert (back.path, back.query["setup_action"]) == ("/installed", "install")
    assert back.query["installation_id"] == str(delivery["installation"]["id"])


async def test_the_old_app_loses_its_credentials(github, client, app, convert):
    old_key = github.app.private_key
    await convert(github.register(MANIFEST))

    assert (await app.refused("GET", ""))[0] == 401
    assert (await client(app_jwt(github, key=old_key)).refused("GET", "/app"))[0] == 401
    assert await client(app_jwt(github)).get("/app/installations") == []


async def test_a_code_works_once_and_for_an_hour(github, convert, clock):
    used, late = github.register(MANIFEST), github.register(MANIFEST)
    assert [(await convert(used)).status, (await convert(used)).status] == [201, 404]
    clock.advance(hours=1)
    assert (await convert(late)).status == 404


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, r"public Internet \(localhost\)"),
        ({"hook_attributes": {"active": False}}, "missing required field `url`"),
        ({"hook_attributes": {"url": SITE, "secret": "x"}}, "unknown field `secret`"),
        ({"redirect_url": "/registered"}, "redirect_url"),
        ({"default_events": ["push", "installation"]}, "by permissions: push, installation"),
        ({"default_permissions": {"issue": "write"}}, "unknown to the sandbox: issue"),
        ({"hook_attributes": None}, "Hook url cannot be blank"),
        ({"hook_attributes": None, "default_events": [], "name": "x" * 35}, "longer than 34"),
    ],
)
async def test_a_bad_manifest_is_refused(github, change, reason):
    github.allow_local_webhooks = False
    with pytest.raises(ApiError, match=reason):
        github.register(MANIFEST | change)


async def test_an_inactive_webhook_may_be_local(github, client, convert):
    github.allow_local_webhooks = False
    code = github.register(MANIFEST | {"hook_attributes": {"url": SITE, "active": False}})

    assert (await convert(code)).body["webhook_secret"] is None
    assert (await client(app_jwt(github)).refused("GET", "/app/hook/config"))[0] == 404


async def test_the_install_page_takes_a_selection(github, browser, installation):
    other = await github.add_repository("acme/other")
    choice = {"account": "acme", "selection": "selected"}

    assert (await browser.post("/apps/dibs/installations/new", data=choice)).status_code == 422
    await browser.post("/apps/dibs/installations/new", data=choice | {"repository": "other"})
    assert installation.repositories == [other]
