import base64

import pytest


async def test_a_pull_request_shows_only_its_own_changes(writer):
    await writer.commit("main", {"old.txt": "kept\n" * 9})
    files = {"README.md": "shop\nmore\n", "old.txt": None, "new.txt": "kept\n" * 9}
    opened = await writer.open_pull(files=files)
    await writer.commit("main", {"unrelated.txt": "x\n"})

    pull = await writer.get("pulls/1")
    readme, moved = await writer.get("pulls/1/files")

    assert (pull["mergeable"], pull["mergeable_state"], pull["commits"]) == (True, "clean", 1)
    assert readme["patch"] == "@@ -1 +1,2 @@\n shop\n+more"
    assert (moved["status"], moved["previous_filename"]) == ("renamed", "old.txt")
    assert await writer.pluck("pulls/1/commits", "sha") == [opened["head"]["sha"]]
    assert await writer.pluck(f"commits/{opened['head']['sha']}/pulls", "number") == [1]
    assert await writer.text("unrelated.txt", "refs/pull/1/merge") == "x\n"
    assert "pull_request" in await writer.get("issues/1")


async def test_pull_requests_are_listed_by_head_and_base(writer):
    await writer.open_pull("one")
    await writer.open_pull("two", base="one")
    assert await writer.pluck("pulls", "number") == [2, 1]
    assert await writer.pluck("pulls?head=acme:one", "number") == [1]
    assert await writer.pluck("pulls?base=one", "number") == [2]
    assert "mergeable" not in (await writer.get("pulls"))[0]


async def test_what_cannot_be_opened(writer):
    await writer.open_pull()
    await writer.ok("POST", "git/refs", ref="refs/heads/empty", sha=await writer.tip())
    for head, reason in {
        "topic": "A pull request already exists for acme:topic.",
        "empty": "No commits between main and empty",
        "missing": "invalid",
    }.items():
        assert await writer.refused("POST", "pulls", title="T", head=head, base="main") == (
            422,
            reason,
        )


@pytest.mark.parametrize(
    ("method", "parents", "author", "subject"),
    [
        ("merge", 2, "admin", "Merge pull request #2 from acme/topic"),
        ("squash", 1, "writer", "topic (#2)"),
        ("rebase", 1, "writer", "Second"),
    ],
)
async def test_merge_methods(writer, admin, method, parents, author, subject):
    await writer.ok("POST", "issues", title="Task")
    await writer.open_pull(body="Fixes #1")
    head = await writer.commit("topic", {"second.txt": "2\n"}, "Second")
    await admin.commit("main", {"base.txt": "moved\n"})

    merged = await admin.ok("PUT", "pulls/2/merge", merge_method=method, sha=head)

    tip, pull = await admin.get("commits/main"), await admin.get("pulls/2")
    assert tip["sha"] == merged["sha"] == pull["merge_commit_sha"]
    assert (len(tip["parents"]), tip["author"]["login"]) == (parents, author)
    assert tip["commit"]["message"].splitlines()[0] == subject
    assert await admin.pluck("contents/", "name") == [
        "README.md",
        "base.txt",
        "second.txt",
        "topic.txt",
    ]
    assert (pull["merged"], pull["state"], pull["changed_files"]) == (True, "closed", 2)
    assert await admin.pluck("issues/2/events", "event") == ["merged", "closed"]
    assert (await admin.get("issues/1"))["state"] == "closed"
    assert (await admin.request("GET", "pulls/2/merge")).status == 204
    assert (await admin.refused("PUT", "pulls/2/merge"))[0] == 405
    assert (await admin.refused("PATCH", "pulls/2", state="open"))[0] == 422


async def test_what_cannot_be_merged(writer, admin):
    pinned = (await writer.open_pull("moved"))["head"]["sha"]
    await writer.commit("moved", {"later.txt": "x\n"})
    await writer.open_pull("draft", draft=True)
    await writer.open_pull("clash", {"README.md": "ours\n"})
    await writer.commit("main", {"README.md": "theirs\n"})
    await admin.ok("PATCH", "", allow_squash_merge=False)

    assert (await writer.refused("PUT", "pulls/1/merge", sha=pinned))[0] == 409
    assert "not allowed" in (await writer.refused("PUT", "pulls/1/merge", merge_method="squash"))[1]
    assert await writer.refused("PUT", "pulls/2/merge") == (405, "Pull Request is still a draft")
    assert await writer.refused("PUT", "pulls/3/merge") == (405, "Pull Request is not mergeable")
    assert (await writer.get("pulls/3"))["mergeable_state"] == "dirty"
    assert (await writer.refused("GET", "git/ref/pull/3/merge"))[0] == 404
    assert (await writer.refused("PUT", "pulls/3/update-branch"))[0] == 422


async def test_closing_keywords_need_prose_and_the_default_branch(writer):
    for _ in range(5):
        await writer.ok("POST", "issues", title="Task")
    await writer.open_pull("one", body="Closes: acme/shop#1, #2. `fixes #3`")
    await writer.open_pull("two", base="one", body="Fixes #4")
    await writer.commit("two", {"more.txt": "x\n"}, "Resolves #5")

    await writer.ok("PUT", "pulls/7/merge")
    assert await writer.pluck("issues", "number") == [6, 5, 4, 3, 2, 1]
    await writer.ok("PUT", "pulls/6/merge")
    assert await writer.pluck("issues", "number") == [4, 3, 2]


async def test_pushing_the_head_into_the_base_merges_it(writer):
    await writer.open_pull()
    await writer.commit("staging", {"first.txt": "x\n"})
    merge = await writer.ok("POST", "merges", base="staging", head="topic")
    tip = await writer.commit("staging", {"last.txt": "x\n"})

    await writer.ok("PATCH", "git/refs/heads/main", sha=tip)

    pull = await writer.get("pulls/1")
    assert (pull["merged"], pull["merge_commit_sha"]) == (True, merge["sha"])


async def test_deleting_a_merged_branch_retargets_its_dependants(writer, admin):
    await admin.ok("PATCH", "", delete_branch_on_merge=True)
    await writer.open_pull("one")
    await writer.open_pull("two", base="one")

    await writer.ok("PUT", "pulls/1/merge")

    assert await writer.pluck("branches", "name") == ["main", "two"]
    assert (await writer.get("pulls/2"))["base"]["ref"] == "main"
    assert await writer.pluck("issues/2/events", "event") == ["base_ref_changed"]


async def test_deleting_an_unmerged_branch_closes_what_depends_on_it(writer):
    await writer.open_pull("one")
    await writer.open_pull("two", base="one")
    await writer.ok("DELETE", "git/refs/heads/one")
    assert await writer.pluck("pulls?state=closed", "merged_at") == [None, None]
    assert (await writer.refused("PATCH", "pulls/1", state="open"))[0] == 422


async def test_a_closed_pull_request_catches_up_when_reopened(writer):
    first = (await writer.open_pull())["head"]["sha"]
    await writer.ok("PATCH", "pulls/1", state="closed")
    second = await writer.commit("topic", {"later.txt": "x\n"})
    assert (await writer.get("pulls/1"))["head"]["sha"] == first
    assert (await writer.ok("PATCH", "pulls/1", state="open"))["head"]["sha"] == second


async def test_a_fork_proposes_a_change(reader, writer, app):
    fork = (await reader.ok("POST", "forks"))["url"]
    content = base64.b64encode(b"hello\n").decode()
    await reader.ok("PUT", f"{fork}/contents/fork.txt", message="Add", content=content)
    pull = await reader.ok("POST", "pulls", title="From a fork", head="reader:main", base="main")
    await writer.commit("main", {"base.txt": "x\n"})

    assert await writer.pluck("forks", "full_name") == [pull["head"]["repo"]["full_name"]]
    assert (await app.refused("PUT", "pulls/1/update-branch"))[0] == 403
    await writer.ok("PUT", "pulls/1/update-branch")
    assert await writer.text("base.txt", "refs/pull/1/head") == "x\n"
    await app.ok("PUT", "pulls/1/merge")
    assert await writer.text("fork.txt") == "hello\n"


async def test_code_owners_are_asked_unless_it_is_a_draft(writer, admin):
    await writer.commit("main", {".github/CODEOWNERS": "* @reader\n/api/ @admin # core\n*.md\n"})

    await writer.open_pull("code", {"api/v1/cart.py": "x\n"})
    await writer.open_pull("draft", {"api/cart.py": "x\n"}, draft=True)
    await writer.open_pull("docs", {"api/notes.md": "x\n", "other.py": "x\n"})

    asked = await writer.pluck("pulls?direction=asc", "requested_reviewers")
    assert [[user["login"] for user in users] for users in asked] == [["admin"], [], []]
    await admin.ok("POST", "pulls/1/reviews", event="APPROVE")
    assert (await writer.get("pulls/1/requested_reviewers"))["users"] == []


async def test_reviews_are_requested_and_withdrawn(writer):
    await writer.open_pull()
    path = "pulls/1/requested_reviewers"
    assert (await writer.refused("POST", path, reviewers=["writer"]))[0] == 422
    assert (await writer.refused("POST", "pulls/1/reviews", event="APPROVE"))[0] == 422
    await writer.ok("POST", path, reviewers=["admin", "reader"])
    pull = await writer.ok("DELETE", path, reviewers=["admin"])
    assert [user["login"] for user in pull["requested_reviewers"]] == ["reader"]
    assert (await writer.pluck("issues/1/timeline", "event"))[-1] == "review_request_removed"


async def test_labels_and_assignees_of_a_pull_request(writer, admin, inbox):
    await writer.open_pull()
    await writer.ok("PATCH", "issues/1", labels=["bug"], assignees=["admin"], body="Why")
    await admin.ok("POST", "pulls/1/reviews", event="COMMENT", body="Looking")
    await writer.commit("other", {"other.txt": "x\n"})
    await writer.ok("PATCH", "pulls/1", base="other")
    pull = await writer.get("pulls/1")
    await writer.ok("PATCH", "issues/1", labels=[], assignees=[])

    assert (pull["labels"][0]["name"], pull["assignee"]["login"]) == ("bug", "admin")
    heard = [each for each in await inbox.take() if each["event"] == "pull_request"]
    actions = ["opened", "edited", "labeled", "assigned", "edited", "unlabeled", "unassigned"]
    assert [each["action"] for each in heard] == actions
    assert heard[4]["changes"]["base"]["ref"] == {"from": "main"}
