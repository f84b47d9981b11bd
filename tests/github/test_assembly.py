import shutil
from datetime import UTC, datetime

import pytest

from bot.github.assembly import Conflict, apply
from bot.github.errors import Unavailable
from tests.github.repos import Remote, git

AT = datetime(2030, 1, 7, 9, 0, tzinfo=UTC)
LINES = "".join(f"line {n}\n" for n in range(20))
every_method = pytest.mark.parametrize("method", ["merge", "squash", "rebase"])


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path)


async def land(remote, tip, head, method):
    return await apply(remote.mirror(), tip, head, method, message="Candidate", at=AT)


def files(remote, commit):
    return git(remote.cache / "7.git", "ls-tree", "--name-only", commit.sha).split()


@every_method
async def test_gives_the_tree_and_shape_that_git_itself_would(remote, method):
    base = remote.commit("main", {"code": LINES})
    remote.commit("pr", {"code": LINES.replace("line 1\n", "one\n")}, message="[skip ci]")
    head = remote.commit("pr", {"new": "1"}, message="Fixes #1")
    tip = remote.commit("main", {"code": None, "moved": LINES + "more\n"}, on=base)

    result = await land(remote, tip, head, method)

    git(remote.work, "checkout", "--quiet", head)
    git(remote.work, "rebase" if method == "rebase" else "merge", "--quiet", tip)
    assert result.tree == git(remote.work, "write-tree")
    made = await remote.mirror().first_parents(result.sha, tip)
    assert made[-1] == result
    assert [commit.message for commit in made] == ["Candidate"] * (2 if method == "rebase" else 1)
    assert made[0].parents == ((tip, head) if method == "merge" else (tip,))


@every_method
async def test_a_lost_candidate_is_made_again_with_the_same_sha(remote, method):
    head = remote.commit("pr", {"a": "1"})
    first = await land(remote, remote.root, head, method)
    shutil.rmtree(remote.cache)
    with pytest.raises(Unavailable, match="not in the cache"):
        await remote.mirror().push({"dibs/1": first.sha})

    assert await land(remote, remote.root, head, method) == first
    await remote.mirror().push({"dibs/1": first.sha})
    stamp = git(remote.bare, "log", "-1", "--format=%cn %ct", "dibs/1")
    assert stamp == f"Dibs {AT.timestamp():.0f}"


@pytest.mark.parametrize(("method", "survives"), [("squash", 1), ("merge", 0), ("rebase", 0)])
async def test_a_stacked_deletion_is_lost_only_by_squashing(remote, method, survives):
    a = remote.commit("a", {"scaffold": "1"})
    b = remote.commit("b", {"scaffold": None, "final": "2"})

    after_a = await land(remote, remote.root, a, method)
    after_b = await land(remote, after_a.sha, b, method)

    assert files(remote, after_b) == ["README", "final"] + ["scaffold"] * survives


@every_method
async def test_conflicts_name_their_paths_exactly(remote, method):
    names = ["--force", 'a "b"\tc', "line\nbreak", "naïve 日本.txt"]
    head = remote.commit("pr", {**dict.fromkeys(names, "theirs"), "fine": "1"})
    tip = remote.commit("main", dict.fromkeys(names, "ours"), on=remote.root)
    assert await land(remote, tip, head, method) == Conflict(tuple(names))


@every_method
async def test_unrelated_histories_conflict(remote, method):
    git(remote.work, "checkout", "--quiet", "--orphan", "apart")
    head = remote.commit("pr", {"README": None, "other": "1"})
    assert await land(remote, remote.root, head, method) == Conflict(())


async def test_a_rebase_meets_a_conflict_that_a_later_commit_undoes(remote):
    remote.commit("pr", {"README": "theirs\n"})
    head = remote.commit("pr", {"README": "shop\n", "a": "1"})
    tip = remote.commit("main", {"README": "ours\n"}, on=remote.root)

    assert await land(remote, tip, head, "rebase") == Conflict(("README",))
    assert files(remote, await land(remote, tip, head, "squash")) == ["README", "a"]


async def test_a_rebase_drops_merges_and_empty_commits(remote):
    tip = remote.commit("main", {"m": "1"})
    remote.commit("pr", {"a": "1"}, on=remote.root)
    remote.commit("pr", {})
    git(remote.work, "merge", "--quiet", "--no-commit", tip)
    head = remote.commit("pr", {"only-in-the-merge": "1"})

    result = await land(remote, tip, head, "rebase")

    assert result.parents == (tip,)
    assert files(remote, result) == ["README", "a", "m"]
    assert (await land(remote, tip, remote.root, "rebase")).sha == tip


async def test_a_file_added_to_a_moved_folder_stays_where_it_is(remote):
    base = remote.commit("main", {"old/code": LINES})
    head = remote.commit("pr", {"old/added": "1"})
    tip = remote.commit("main", {"old/code": None, "new/code": LINES}, on=base)
    assert files(remote, await land(remote, tip, head, "merge")) == ["README", "new", "old"]


async def test_a_repositorys_attributes_do_not_settle_conflicts(remote):
    base = remote.commit("main", {".gitattributes": "* merge=union\n"})
    head = remote.commit("pr", {"README": "theirs\n"})
    tip = remote.commit("main", {"README": "ours\n"}, on=base)
    assert await land(remote, tip, head, "merge") == Conflict(("README",))
