import asyncio
import os
import shutil
import time

import pytest

from bot.github import git_store, git_upkeep
from bot.github.git_upkeep import sweep
from tests.github.repos import Remote, git


@pytest.fixture
def remote(tmp_path):
    return Remote(tmp_path)


def age(*files, hours):
    for file in files:
        os.utime(file, (time.time() - hours * 3600,) * 2)


async def test_idle_and_uninstalled_stores_go_and_those_in_use_stay(remote):
    await remote.mirror().fetch(remote.root)
    for name, hours in {"1": 29 * 24, "2": 31 * 24, "3": 2, "4": 0, "mine": 9999}.items():
        shutil.copytree(remote.cache / "7.git", remote.cache / f"{name}.git")
        age(remote.cache / f"{name}.git/HEAD", hours=hours)
    age(remote.cache / "7.git/HEAD", hours=9999)
    await remote.mirror().commit(remote.root)
    killed, arriving = (remote.cache / f"7.git/objects/pack/tmp_pack_{n}" for n in "ab")
    killed.parent.mkdir(exist_ok=True)
    killed.touch()
    arriving.touch()
    age(killed, hours=2)

    await asyncio.gather(*(sweep(remote.cache, {1, 2, 7}) for _ in range(2)))

    assert {store.stem for store in remote.cache.iterdir()} == {"1", "4", "7", "mine"}
    assert (killed.exists(), arriving.exists()) == (False, True)


async def test_what_no_mark_holds_is_pruned_beside_a_fetch(remote, monkeypatch):
    monkeypatch.setattr(git_store, "MAX_MARKS", 2)

    monkeypatch.setitem(git_upkeep._COLLECTING, "gc.autoPackLimit", "1")
    mirror, store = remote.mirror(), remote.cache / "7.git"
    heads = [remote.commit(f"topic-{n}", {"a": str(n)}, on=remote.root) for n in range(4)]
    for head in heads[:3]:
        await mirror.fetch(head)
        git(store, "repack", "-d", "-q", "-n")
    age(*store.glob("objects/*/*"), hours=15 * 24)

    await asyncio.gather(sweep(remote.cache, {7}), mirror.fetch(heads[3]))

    assert await mirror.store.lacking(heads) == set(heads[:2])
    git(store, "fsck", "--no-dangling", "--no-progress")
    assert await mirror.changes(remote.root, heads[0]) == {"a": 1}
