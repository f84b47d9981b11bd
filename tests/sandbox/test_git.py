import base64
import random

import pytest

from tests.sandbox.driver import git, remote


@pytest.fixture
async def clone(tmp_path, repo, writer):
    await git(tmp_path, "clone", remote(repo, writer.token), "clone")
    return tmp_path / "clone"


async def commit(clone, path, content=b"text\n"):
    (clone / path).parent.mkdir(parents=True, exist_ok=True)
    (clone / path).write_bytes(content)
    await git(clone, "add", ".")
    await git(clone, "commit", "-m", f"Add {path}")
    return await git(clone, "rev-parse", "HEAD")


async def test_a_push_updates_its_pull_request(clone, writer, inbox):
    await commit(clone, "a.txt")
    await git(clone, "push", "origin", "HEAD:refs/heads/agent/one")
    await writer.ok("POST", "pulls", title="A", head="agent/one", base="main")
    assert await inbox.names() == ["push", "pull_request.opened"]

    await git(clone, "commit", "--amend", "-m", "Reworded")
    await git(clone, "push", "--force", "origin", "HEAD:agent/one")

    push, synchronize = await inbox.take()
    assert (push["forced"], push["head_commit"]["added"]) == (True, ["a.txt"])
    assert synchronize["pull_request"]["head"]["sha"] == await git(clone, "rev-parse", "HEAD")
    assert await writer.pluck("issues/1/events", "event") == ["head_ref_force_pushed"]
    await git(clone, "push", "origin", ":agent/one")
    assert await inbox.names() == ["push", "pull_request.closed"]


@pytest.mark.parametrize("version", [0, 2])
async def test_pull_refs_and_bare_shas_can_be_fetched(clone, writer, repo, version):
    await writer.open_pull()
    loose = await writer.write_commit(await writer.tip(), {"loose.txt": "x\n"})

    protocol = f"protocol.version={version}"
    await git(clone, "-c", protocol, "fetch", "origin", loose, "refs/pull/1/merge:merged")

    assert await git(clone, "show", f"{loose}:loose.txt", "merged:topic.txt") == "x\nnew"
    assert "hidden ref" in await git(clone, "push", "origin", "+HEAD:refs/pull/1/head", fails=True)
    await git(repo.path, "fsck", "--strict")


async def test_a_push_larger_than_gits_buffer(clone, writer):
    sha = await commit(clone, "large.bin", random.Random(0).randbytes(1_200_000))
    await git(clone, "push")
    assert await writer.tip() == sha


async def test_only_a_token_that_can_write_may_push(github, repo, clone, reader):
    for token in (reader.token, github.add_token("admin", read_only=True)):
        assert "403" in await git(clone, "push", "--dry-run", remote(repo, token), fails=True)
    assert "Authentication failed" in await git(clone, "push", remote(repo, "wrong"), fails=True)
    private = await github.add_repository("acme/vault", private=True)
    assert "not found" in await git(clone, "fetch", remote(private, reader.token), fails=True)


async def test_protection_refuses_a_push(clone, admin):
    await admin.protect(required_pull_request_reviews={})
    await commit(clone, "a.txt")

    refusal = await git(clone, "push", "--atomic", "origin", "HEAD:side", "main", fails=True)
    assert "Changes must be made through a pull request" in refusal
    assert await admin.pluck("branches", "name") == ["main"]
    await git(clone, "push", "origin", "HEAD:side", "main", fails=True)
    assert await admin.pluck("branches", "name") == ["main", "side"]


async def test_the_app_needs_permission_to_push_a_workflow(clone, repo, app, installation):
    await commit(clone, ".github/workflows/ci.yml")
    del installation.permissions["workflows"]
    assert "`workflows` permission" in await git(clone, "push", remote(repo, app.token), fails=True)
    installation.permissions["workflows"] = "write"
    await git(clone, "push", remote(repo, app.token))


async def test_refs_through_the_api(writer):
    start, sha = await writer.tip(), await writer.commit("queue/1", {"a.txt": "x\n"})

    assert await writer.pluck("git/matching-refs/heads/queue", "ref") == ["refs/heads/queue/1"]
    for ref in ("refs/heads/queue/1", "refs/heads/queue", "refs/heads/a..b", "topic"):
        assert (await writer.refused("POST", "git/refs", ref=ref, sha=sha))[0] == 422
    rewind = await writer.refused("PATCH", "git/refs/heads/queue/1", sha=start)
    assert rewind == (422, "Update is not a fast forward")
    await writer.ok("DELETE", "git/refs/heads/queue/1")
    assert (await writer.refused("DELETE", "git/refs/heads/queue/1"))[0] == 422
    assert (await writer.refused("DELETE", "git/refs/heads/main"))[0] == 422
    await writer.ok("POST", "git/refs", ref="refs/heads/queue", sha=sha)


async def test_files_through_the_api(writer):
    path, content = "contents/docs/a b.md", base64.b64encode("é\n".encode()).decode()
    assert await writer.refused("GET", path) == (404, "Not Found")

    sha = (await writer.ok("PUT", path, message="Add", content=content))["content"]["sha"]

    assert await writer.text("docs/a b.md") == "é\n"
    assert (await writer.get(f"git/blobs/{sha}"))["size"] == 3
    assert (await writer.ok("POST", "git/blobs", content="é\n"))["sha"] == sha
    tree = (await writer.get("git/trees/main?recursive=1"))["tree"]
    assert [entry["path"] for entry in tree] == ["README.md", "docs", "docs/a b.md"]
    assert (await writer.refused("PUT", path, message="Edit", content=content))[0] == 422
    assert (await writer.refused("DELETE", path, message="Drop", sha="0" * 40))[0] == 409
    await writer.ok("DELETE", path, message="Drop", sha=sha)
    assert await writer.pluck("contents/", "name") == ["README.md"]
    assert [c["message"] for c in await writer.pluck("commits", "commit")][:2] == ["Drop", "Add"]


async def test_comparing_and_merging_branches(writer):
    await writer.commit("one", {"README.md": "one\n"})
    await writer.commit("two", {"README.md": "two\n"})

    async def compare(span):
        result = await writer.get(f"compare/{span}")
        return result["status"], result["ahead_by"], result["behind_by"], len(result["files"])

    assert await compare("main...one") == ("ahead", 1, 0, 1)
    assert await compare("one...main") == ("behind", 0, 1, 0)
    assert await compare("one...two") == ("diverged", 1, 1, 1)
    statuses = [
        (await writer.request("POST", "merges", {"base": "main", "head": head})).status
        for head in ("one", "one", "two", "missing")
    ]
    assert statuses == [201, 204, 409, 404]
