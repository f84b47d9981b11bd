from tests.sandbox.driver import app_jwt, git, remote


async def test_a_renamed_repository_answers_to_its_old_name(github, repo, admin, inbox, tmp_path):
    old_remote = remote(repo, admin.token)
    await admin.ok("PATCH", "", name="store")

    [delivery] = await inbox.take()
    assert delivery["changes"] == {"repository": {"name": {"from": "shop"}}}
    assert (await admin.ok("POST", "issues", title="Crash"))["url"].endswith("/store/issues/1")
    assert (await admin.get(""))["full_name"] == "acme/store"
    assert [call.status for call in github.calls[-4:]] == [307, 201, 301, 200]
    assert "refs/heads/main" in await git(tmp_path, "ls-remote", old_remote)

    successor = await github.add_repository("acme/shop")
    assert (await admin.get(""))["id"] == successor.id
    refusal = await admin.refused("PATCH", "/repos/acme/store", name="shop")
    assert refusal == (422, "name already exists on this account")


async def test_a_transfer_is_heard_by_the_new_owners_installation(github, admin, app, inbox):
    await github.add_repository("globex/site")
    theirs = github.install("globex")
    await inbox.take()
    await admin.ok("POST", "transfer", new_owner="globex")

    heard = [
        (each["action"], each["installation"]["id"] == theirs.id) for each in await inbox.take()
    ]
    assert heard == [("removed", False), ("added", True), ("transferred", True)]
    assert (await app.refused("POST", "/repos/globex/shop/labels", name="new"))[0] == 403


async def test_a_transfer_from_a_user_names_them(github, admin, inbox):
    await github.add_repository("admin/notes")
    github.install("acme")
    await admin.ok("POST", "/repos/admin/notes/transfer", new_owner="acme", new_name="wiki")

    transferred = (await inbox.take())[-1]
    assert transferred["changes"]["owner"]["from"]["user"]["login"] == "admin"
    assert transferred["repository"]["full_name"] == "acme/wiki"


async def test_the_default_branch_can_change(admin, inbox):
    await admin.commit("trunk", {"a.txt": "a\n"})
    await admin.ok("PATCH", "", default_branch="trunk")

    assert (await inbox.take())[-1]["changes"] == {"default_branch": {"from": "main"}}


async def test_an_archived_repository_is_read_only(repo, admin, app, inbox):
    await admin.ok("PATCH", "", archived=True)

    assert (await app.get(""))["archived"]
    refusal = 403, "Repository was archived so is read-only."
    assert await app.refused("POST", "labels", name="new") == refusal
    assert await admin.refused("POST", "issues", title="Crash") == refusal
    await admin.ok("PATCH", "", archived=False)
    assert await app.ok("POST", "labels", name="new")
    assert await inbox.names() == ["repository.archived", "repository.unarchived"]


async def test_hiding_and_deleting_a_repository(admin, client, inbox):
    await admin.ok("PATCH", "", private=True)
    assert (await client(None).refused("GET", ""))[0] == 404
    await admin.ok("DELETE", "")

    assert (await admin.refused("GET", ""))[0] == 404
    assert await inbox.names() == [
        "repository.privatized",
        "repository.deleted",
        "installation_repositories.removed",
    ]


async def test_a_suspended_app_hears_and_does_nothing(
    github, installation, client, app, writer, inbox
):
    as_app, path = client(app_jwt(github)), f"/app/installations/{installation.id}"
    github.suspend(installation)
    await writer.ok("POST", "issues", title="Unheard")

    assert (await as_app.get(path))["suspended_at"]
    assert await app.refused("GET", "") == (403, "This installation has been suspended")
    assert (await as_app.refused("POST", f"{path}/access_tokens"))[0] == 403
    await as_app.ok("DELETE", f"{path}/suspended")
    assert await app.get("")
    assert await inbox.names() == ["installation.suspend", "installation.unsuspend"]


async def test_new_permissions_wait_to_be_accepted(github, installation, app, inbox):
    github.app.permissions["administration"] = "write"
    assert (await app.refused("PATCH", "", private=False))[0] == 403
    github.accept_permissions(installation)

    assert await app.ok("PATCH", "", private=False)
    assert await inbox.names() == ["installation.new_permissions_accepted"]
