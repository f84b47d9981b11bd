import asyncio
import os
import shutil
from base64 import b64encode
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.github import git_store
from bot.github.errors import NotFound, Rejected, Unavailable
from tests.github.repos import TOKEN, Remote, git


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path)


@asynccontextmanager
async def served(handler):
    async with RawTestServer(handler) as server:
        yield str(server.make_url("/acme/shop.git"))


async def test_branches_match_by_whole_name_or_prefix(remote):
    names = ["dibs/1", "dibs/main/2", "old/main", "dibsy", "x/refs/heads/main"]
    await remote.mirror().push(dict.fromkeys(names, remote.root))

    found = await remote.mirror().remote_branches("main", "dibs/*", "absent")

    assert found == dict.fromkeys(["main", "dibs/1", "dibs/main/2"], remote.root)


async def test_whole_commits_need_no_network(remote):
    tip = remote.commit("main", {"a": "1"})
    await remote.mirror().fetch(tip)
    await remote.mirror().fetch(tip, remote.root)
    assert remote.contacts == 1


async def test_later_fetches_bring_only_what_is_new(remote):
    big = remote.commit("main", {f"file-{n}": str(n) for n in range(120)})
    await remote.mirror().fetch(big)
    await remote.mirror().fetch(remote.commit("main", {"a": "new"}))

    counts = git(remote.cache / "7.git", "count-objects", "-v").splitlines()
    assert {"count: 3", "packs: 1"} <= set(counts)


async def test_a_commit_that_the_remote_lacks_is_not_found(remote):
    with pytest.raises(NotFound):
        await remote.mirror().fetch("1" * 40)


async def test_history_questions(remote):
    side = remote.commit("side", {"s": "1"})
    first = remote.commit("main", {"a": "1"}, on=remote.root, message="First\n\nBody")
    git(remote.work, "merge", "--quiet", "--no-commit", side)
    merge = remote.commit("main", {}, message="Merge")
    mirror = remote.mirror()

    commits = await mirror.first_parents(merge, remote.root)

    assert [(c.sha, c.parents, c.message) for c in commits] == [
        (first, (remote.root,), "First\n\nBody"),
        (merge, (first, side), "Merge"),
    ]
    assert commits[1].tree == await mirror.tree(merge) == git(remote.work, "write-tree")
    assert await mirror.contains(merge, side)
    assert await mirror.contains(merge, merge)
    assert not await mirror.contains(first, side)
    assert not await mirror.contains(merge, "1" * 40)


async def test_push_forces_creates_and_deletes(remote):
    tip = remote.commit("main", {"a": "1"})
    mirror = remote.mirror()
    await mirror.push({"old": tip, "rewound": tip})

    await mirror.push({"rewound": remote.root, "--force": tip, "old": None, "absent": None})

    expected = {"main": tip, "rewound": remote.root, "--force": tip}
    assert await mirror.remote_branches("*") == expected


async def test_a_broken_lease_changes_no_branch(remote):
    ours = remote.commit("ours", {"a": "1"})
    theirs = remote.commit("main", {"b": "1"}, on=remote.root)
    mirror = remote.mirror()

    with pytest.raises(Rejected) as refusal:
        await mirror.push({"main": ours, "other": ours}, expecting={"main": remote.root})
    assert refusal.value.message == "main: stale info"
    assert await mirror.remote_branches("main", "other") == {"main": theirs}

    await mirror.push({"main": ours}, expecting={"main": theirs})
    assert await mirror.remote_branches("main") == {"main": ours}


async def test_a_refused_push_gives_the_remotes_reason(remote):
    remote.hook("pre-receive", "echo 'Changes need a pull request' >&2; exit 1")
    with pytest.raises(Rejected, match=r"new: pre-receive hook declined\nChanges need a pull"):
        await remote.mirror().push({"new": remote.root})


@pytest.mark.parametrize("name", ["a:b", "a b", "*", "", "a..b", "a/", "a.lock"])
async def test_malformed_branch_names_are_refused(remote, name):
    with pytest.raises(ValueError, match="Not a branch name"):
        await remote.mirror().push({name: remote.root})


async def test_only_full_shas_name_commits(remote):
    with pytest.raises(ValueError, match="Not a full commit sha"):
        await remote.mirror().tree("--all")


@pytest.mark.parametrize(
    ("status", "error"),
    [(401, Unavailable), (403, Rejected), (404, NotFound), (502, Unavailable), (301, Unavailable)],
)
async def test_http_failures_are_sorted_and_the_token_stays_private(remote, status, error):
    logins = []

    async def answer(request):
        logins.append(request.headers["Authorization"])
        return web.Response(status=status, text=f"Bad {TOKEN}", headers={"Location": "/moved"})

    async with served(answer) as url:
        with pytest.raises(error) as failure:
            await remote.mirror(url).fetch(remote.root)

    assert type(failure.value) is error
    assert logins == ["Basic " + b64encode(f"x-access-token:{TOKEN}".encode()).decode()]
    assert TOKEN not in repr(failure.value)
    assert [file.name for file in remote.cache.rglob("*") if file.is_file()] == ["HEAD"]


async def test_cancelling_kills_gits_children_too(remote):
    connected, hung_up = asyncio.Event(), asyncio.Event()

    async def stall(reader, writer):
        connected.set()
        await reader.read()
        writer.close()
        hung_up.set()

    async with await asyncio.start_server(stall, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/shop.git"
        fetch = asyncio.create_task(remote.mirror(url).fetch(remote.root))
        await connected.wait()
        fetch.cancel()
        async with asyncio.timeout(20):
            with pytest.raises(asyncio.CancelledError):
                await fetch
            await hung_up.wait()


async def test_the_users_git_settings_are_ignored(remote, tmp_path, monkeypatch):
    (tmp_path / ".gitconfig").write_text('[url "file:///nowhere/"]\ninsteadOf = file://\n')
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", os.devnull)
    assert await remote.mirror().tree(remote.root) == git(remote.work, "write-tree")


async def test_many_users_of_one_new_cache(remote):
    shas = [remote.commit(f"b{n}", {"a": str(n)}) for n in range(4)] * 2
    trees = await asyncio.gather(*(remote.mirror().tree(sha) for sha in shas))
    assert trees == [git(remote.work, "rev-parse", f"{sha}^{{tree}}") for sha in shas]


async def test_the_cache_can_be_deleted(remote):
    mirror = remote.mirror()
    tree = await mirror.tree(remote.root)
    shutil.rmtree(remote.cache)
    assert await mirror.tree(remote.root) == tree


async def test_lost_objects_are_fetched_again_on_the_next_try(remote):
    mirror = remote.mirror()
    tree = await mirror.tree(remote.root)
    shutil.rmtree(remote.cache / "7.git/objects")
    with pytest.raises(Unavailable):
        await mirror.tree(remote.root)
    assert await mirror.tree(remote.root) == tree


async def test_what_a_killed_fetch_leaves_is_not_taken_for_whole(remote):
    cache = remote.cache / "7.git"
    lone_commit = f"objects/{remote.root[:2]}/{remote.root[2:]}"
    (cache / lone_commit).parent.mkdir(parents=True)
    shutil.copy(remote.bare / lone_commit, cache / lone_commit)
    for lock in ("HEAD.lock", "config.lock", "packed-refs.lock", "objects/maintenance.lock"):
        (cache / lock).touch()

    await remote.mirror().fetch(remote.root)

    assert git(cache, "show", f"{remote.root}:README") == "shop"


async def test_marks_do_not_pile_up(remote, monkeypatch):
    monkeypatch.setattr(git_store, "MAX_MARKS", 2)
    mirror = remote.mirror()
    for n in range(3):
        await mirror.fetch(tip := remote.commit("main", {"a": str(n)}))
    assert git(remote.cache / "7.git", "for-each-ref", "--format=%(objectname)") == tip
