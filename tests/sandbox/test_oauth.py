from urllib.parse import parse_qsl

import pytest
from yarl import URL

from bot.sandbox import ApiError

CALLBACK = "http://localhost:3000/callback"
# The example in RFC 7636, appendix B.
VERIFIER = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
PKCE = {
    "code_challenge": "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM",
    "code_challenge_method": "S256",
}


def request_url(github, **query):
    query = {"client_id": github.app.client_id, "redirect_uri": CALLBACK, **query}
    return str(URL(f"{github.api_url}/login/oauth/authorize").with_query(query))


def code_for(github, login="writer", **query):
    return URL(github.authorize(request_url(github, **query), login)).query["code"]


@pytest.fixture
def exchange(github, browser):
    async def exchange(**fields):
        client = {"client_id": github.app.client_id, "client_secret": github.app.client_secret}
        reply = await browser.post("/login/oauth/access_token", data=client | fields)
        assert reply.status_code == 200
        return dict(parse_qsl(reply.text))

    return exchange


@pytest.fixture
def signed_in(github, client, exchange):
    async def signed_in(login):
        return client((await exchange(code=code_for(github, login)))["access_token"])

    return signed_in


async def test_the_page_leads_to_a_token_for_the_chosen_user(github, browser, client):
    url = request_url(github, state="a b&c", **PKCE)
    assert "Continue as reader" in (await browser.get(url)).text
    back = URL((await browser.post(url, data={"login": "reader"})).headers["Location"])
    assert (str(back.with_query(None)), back.query["state"]) == (CALLBACK, "a b&c")

    fields = {"client_id": github.app.client_id, "client_secret": github.app.client_secret}
    fields |= {"code": back.query["code"], "code_verifier": VERIFIER}
    accept = {"Accept": "application/json"}
    tokens = (await browser.post("/login/oauth/access_token", json=fields, headers=accept)).json()

    assert (tokens["access_token"][:4], tokens["expires_in"]) == ("ghu_", 28_800)
    assert (await client(tokens["access_token"]).get("/user"))["login"] == "reader"


async def test_cancelling_is_reported_to_the_app(github, browser):
    back = URL((await browser.post(request_url(github, state="s"))).headers["Location"])
    assert (back.query["error"], back.query["state"]) == ("access_denied", "s")


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"client_secret": "wrong"}, "incorrect_client_credentials"),
        ({"code": "wrong"}, "bad_verification_code"),
        ({"code_verifier": "wrong"}, "bad_verification_code"),
        ({"redirect_uri": f"{CALLBACK}/other"}, "redirect_uri_mismatch"),
        ({"grant_type": "password"}, "unsupported_grant_type"),
    ],
)
async def test_a_bad_exchange_is_answered_with_an_error(github, exchange, fields, error):
    good = {"code": code_for(github, **PKCE), "code_verifier": VERIFIER}
    assert (await exchange(**good | fields))["error"] == error


async def test_a_code_works_once_and_for_ten_minutes(github, exchange, clock):
    used, late = code_for(github), code_for(github)
    assert "access_token" in await exchange(code=used)
    assert (await exchange(code=used))["error"] == "bad_verification_code"
    clock.advance(minutes=10)
    assert (await exchange(code=late))["error"] == "bad_verification_code"


async def test_a_token_expires_and_is_refreshed_once(github, client, exchange, clock):
    first = await exchange(code=code_for(github))
    clock.advance(hours=8)
    assert await client(first["access_token"]).refused("GET", "/user") == (401, "Bad credentials")

    refresh = {"grant_type": "refresh_token", "refresh_token": first["refresh_token"]}
    assert await client((await exchange(**refresh))["access_token"]).get("/user")
    assert (await exchange(**refresh))["error"] == "bad_refresh_token"


async def test_revoking_ends_both_tokens(github, client, exchange, inbox):
    tokens = await exchange(code=code_for(github))
    github.revoke_authorization("writer")

    assert await inbox.names() == ["github_app_authorization.revoked"]
    assert (await client(tokens["access_token"]).refused("GET", "/user"))[0] == 401
    refreshed = await exchange(grant_type="refresh_token", refresh_token=tokens["refresh_token"])
    assert refreshed["error"] == "bad_refresh_token"


async def test_a_registered_app_is_held_to_its_callbacks(github, client):
    with pytest.raises(ApiError, match="redirect_uri"):
        code_for(github, redirect_uri="https://dibs.example/callback")
    code = github.register({"name": "New", "url": CALLBACK, "callback_urls": [CALLBACK]})
    await client(None).ok("POST", f"/app-manifests/{code}/conversions")

    assert code_for(github)
    with pytest.raises(ApiError, match="redirect_uri"):
        code_for(github, redirect_uri=f"{CALLBACK}?next=/")


async def test_a_token_has_only_what_both_user_and_app_have(github, signed_in):
    await github.add_repository("acme/secret", roles={"admin": "admin"}, private=True)
    admin, reader = await signed_in("admin"), await signed_in("reader")

    assert await admin.ok("POST", "labels", name="new")
    assert (await reader.refused("POST", "labels", name="newer"))[0] == 403
    refusal = await admin.refused("PATCH", "", description="New")
    assert refusal == (403, "Resource not accessible by integration")
    assert await admin.refused("GET", "/repos/acme/secret") == (404, "Not Found")


async def test_users_list_only_where_they_have_a_role(github, signed_in, installation, writer):
    github.add_user("stranger")
    await github.add_repository("acme/public")
    github.install("acme")
    reader, stranger = await signed_in("reader"), await signed_in("stranger")
    path = f"/user/installations/{installation.id}/repositories"

    assert (await reader.get("/user/installations"))["installations"][0]["id"] == installation.id
    [shop] = (await reader.get(path))["repositories"]
    assert (shop["name"], shop["permissions"]["push"]) == ("shop", False)
    assert (await stranger.get("/user/installations"))["installations"] == []
    assert (await stranger.refused("GET", path))[0] == 404
    assert (await writer.refused("GET", "/user/installations"))[0] == 403
