from cryptography.hazmat.primitives.asymmetric import rsa

from tests.sandbox.driver import app_jwt


async def test_the_app_finds_its_installation(github, client, installation, app):
    itself = client(app_jwt(github))
    await github.add_repository("acme/other")

    assert (await itself.get("/app"))["slug"] == "dibs"
    assert await itself.pluck("/app/installations", "id") == [installation.id]
    assert await itself.get("installation") == await itself.get(
        f"/app/installations/{installation.id}"
    )
    assert await itself.refused("GET", "/repos/acme/other/installation") == (404, "Not Found")
    assert await itself.refused("GET", "issues") == (401, "Bad credentials")
    covered = await app.get("/api/v3/installation/repositories")
    assert [repo["full_name"] for repo in covered["repositories"]] == ["acme/shop"]
    assert (await app.refused("POST", "/repos/acme/other/issues", title="Hello"))[0] == 403


async def test_a_jwt_is_judged_by_the_sandbox_clock(github, client):
    mistimed = [
        ({"issued": 5}, "'iat'"),
        ({"expires": 0}, "in the future"),
        ({"expires": 601}, "too far"),
    ]
    for times, complaint in mistimed:
        status, message = await client(app_jwt(github, **times)).refused("GET", "/app")
        assert status == 401
        assert complaint in message


async def test_only_the_apps_own_key_opens_app_endpoints(github, client, admin):
    other_key = rsa.generate_private_key(65537, 2048)
    for caller in (client(app_jwt(github, key=other_key)), admin, client(None)):
        assert (await caller.refused("GET", "/app"))[0] == 401


async def test_an_installation_token_lasts_an_hour(app, clock):
    clock.advance(minutes=59)
    assert (await app.get(""))["default_branch"] == "main"
    clock.advance(minutes=1)
    assert await app.refused("GET", "") == (401, "Bad credentials")


async def test_the_app_has_only_the_permissions_it_was_granted(app, installation):
    assert (await app.refused("GET", "/user"))[0] == 403
    assert (await app.refused("GET", "branches/main/protection"))[0] == 403
    installation.permissions["issues"] = "read"

    reply = await app.request("POST", "issues", {"title": "Hello"})

    assert (reply.status, reply.body["message"]) == (403, "Resource not accessible by integration")
    assert reply.headers["X-Accepted-GitHub-Permissions"] == "issues=write"


async def test_roles_limit_users(admin, writer, reader):
    await reader.ok("POST", "issues", title="Mine", labels=["dropped"])
    await writer.ok("POST", "issues", title="Theirs")

    assert (await reader.ok("PATCH", "issues/1", state="closed"))["labels"] == []
    assert (await reader.refused("PATCH", "issues/2", state="closed"))[0] == 403
    assert (await reader.refused("POST", "issues/1/labels", labels=["bug"]))[0] == 403
    assert (await writer.refused("PATCH", "", allow_squash_merge=False))[0] == 403

    await admin.ok("PUT", "collaborators/reader", permission="triage")
    assert await reader.ok("POST", "issues/1/labels", labels=["bug"])
    standing = await writer.get("collaborators/reader/permission")
    assert (standing["permission"], standing["role_name"]) == ("read", "triage")
    await admin.ok("DELETE", "collaborators/reader")
    assert await writer.pluck("collaborators", "login") == ["admin", "writer"]
    assert (await writer.refused("GET", "collaborators/reader"))[0] == 404


async def test_a_read_only_token_of_an_admin_only_reads(github, client):
    narrow = client(github.add_token("admin", read_only=True))
    assert (await narrow.get("/user"))["login"] == "admin"
    assert (await narrow.get(""))["permissions"]["push"]
    assert (await narrow.refused("POST", "issues", title="Hello"))[0] == 403


async def test_a_bot_writes_without_being_a_collaborator(github, client, writer):
    pull = await client(github.add_user("agent[bot]", bot=True)).open_pull()
    assert (pull["user"]["type"], pull["author_association"]) == ("Bot", "NONE")
    assert (await writer.get("collaborators/agent[bot]/permission"))["permission"] == "read"
    assert (await writer.get("/users/agent[bot]"))["id"] == pull["user"]["id"]


async def test_a_private_repository_is_hidden_from_strangers(github, client, admin, writer, app):
    await github.add_repository("acme/vault", roles={"admin": "admin"}, private=True)
    assert (await admin.get("/repos/acme/vault"))["private"]
    for stranger in (writer, app, client(None)):
        assert await stranger.refused("GET", "/repos/acme/vault") == (404, "Not Found")
    assert await client(None).get("issues") == []
    assert (await client(None).refused("POST", "issues", title="Hello"))[0] == 401
