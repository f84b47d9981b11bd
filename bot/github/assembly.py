"""Makes, in the git cache, the trees that merging a pull request on GitHub would make."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.github.git import Commit, Mirror
from bot.github.git_store import GitStore

MergeMethod = Literal["merge", "squash", "rebase"]

# Leave a new file where it was added, even if the other side moved its folder. Git would call that
# a conflict, but GitHub is reported to merge without such rename detection.
_MERGING = {"merge.directoryRenames": "false"}


@dataclass(frozen=True)
class Conflict:
    paths: tuple[str, ...]  # Empty when the histories are unrelated.


async def apply(
    mirror: Mirror, tip: str, head: str, method: MergeMethod, *, message: str, at: datetime
) -> Commit | Conflict:
    """The new tip after merging `head` onto `tip`. The same arguments give the same sha.

    A rebase drops commits that change nothing, so it may give back `tip` itself.
    """
    await mirror.fetch(tip, head)
    assembler = _Assembler(mirror.store, message, at)
    if method == "rebase":
        result = await assembler.rebase(await mirror.commit(tip), head)
    else:
        tree = await _merge_trees(mirror.store, tip, head)
        if isinstance(tree, Conflict):
            return tree
        parents = (tip, head) if method == "merge" and head != tip else (tip,)
        result = await assembler.commit(tree, parents)
    if isinstance(result, Commit):
        mirror.store.mark([result.sha])
    return result


async def conflicting_paths(mirror: Mirror, ours: str, theirs: str) -> set[str]:
    """For commits that have been fetched."""
    merged = await _merge_trees(mirror.store, ours, theirs)
    return set(merged.paths) if isinstance(merged, Conflict) else set()


async def _merge_trees(store: GitStore, ours: str, theirs: str, *options: str) -> str | Conflict:
    listing = ("-z", "--name-only", "--no-messages")
    merged = await store.run(
        "merge-tree", "--write-tree", *listing, *options, ours, theirs, settings=_MERGING
    )
    tree, *paths = merged.output.removesuffix("\0").split("\0")
    if merged.status == 0:
        return tree
    if merged.status == 1 and tree:
        return Conflict(tuple(paths))
    if "unrelated histories" in merged.errors:
        return Conflict(())
    raise await store.failure(merged)


@dataclass(frozen=True)
class _Assembler:
    store: GitStore
    message: str
    at: datetime

    async def rebase(self, tip: Commit, head: str) -> Commit | Conflict:
        originals = await self.store.commits("--no-merges", head, f"^{tip.sha}")
        # Only a head that brings a root commit of its own can be unrelated.
        if any(not original.parents for original in originals):
            common = await self.store.run("merge-base", tip.sha, head)
            if common.status == 1:
                return Conflict(())
        trees = {commit.sha: commit.tree for commit in (tip, *originals)}
        for original in originals:
            in_place = original.parents and trees.get(original.parents[0]) == tip.tree
            tree = original.tree if in_place else await self._replay(original, tip.tree)
            if isinstance(tree, Conflict):
                return tree
            if tree != tip.tree:
                tip = await self.commit(tree, (tip.sha,))
        return tip

    async def _replay(self, original: Commit, onto_tree: str) -> str | Conflict:
        # Before git 2.40, merge-tree cannot be told the merge base. A sibling of the original
        # that holds our tree makes it choose their parent, as a cherry-pick does.
        sibling = await self.commit(onto_tree, original.parents)
        return await _merge_trees(
            self.store, sibling.sha, original.sha, "--allow-unrelated-histories"
        )

    async def commit(self, tree: str, parents: tuple[str, ...]) -> Commit:
        # An address that no GitHub account can claim.
        dibs = {
            "NAME": "Dibs",
            "EMAIL": "dibs@dibs.invalid",
            "DATE": f"@{int(self.at.timestamp())} +0000",
        }
        sha = await self.store.output(
            "commit-tree",
            *(option for parent in parents for option in ("-p", parent)),
            tree,
            stdin=f"{self.message}\n",
            environment={
                f"GIT_{role}_{part}": value
                for role in ("AUTHOR", "COMMITTER")
                for part, value in dibs.items()
            },
        )
        return Commit(sha.strip(), tree, parents, self.message)
