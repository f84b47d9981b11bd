"""The git cache: a bare mirror of each repository. Deleting it loses only what was never pushed."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from weakref import WeakValueDictionary

from bot.github.errors import GitHubError, NotFound, Rejected, Unavailable
from bot.github.git_process import Outcome
from bot.github.git_store import Commit, GitStore

__all__ = ["Commit", "GitCache", "Mirror"]

_HEADS = "refs/heads/"
_SHA = re.compile(r"[0-9a-f]{40}")
# What git-check-ref-format forbids.
_BAD_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$")
_REFUSED_REF = re.compile(rf"^!\t\S*:{_HEADS}(.+)\t\[(?:remote )?rejected\] \((.*)\)$", re.M)
_REMOTE_REMARK = re.compile(r"^remote: *(\S.*?)\s*$", re.M)
_REFUSALS = (
    (NotFound, 404, r"not our ref|unadvertised object|repository '.*' not found"),
    (Rejected, 403, r"returned error: 403"),
)


class GitCache:
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._fetching: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def mirror(self, repository_id: int, url: str, token: Callable[[], Awaitable[str]]) -> "Mirror":
        store = GitStore(self._root / f"{repository_id}.git")
        return Mirror(store, url, token, self._fetching.setdefault(repository_id, asyncio.Lock()))


class Mirror:
    """Commits are named by full sha. Each method first fetches those it needs and lacks."""

    def __init__(
        self, store: GitStore, url: str, token: Callable[[], Awaitable[str]], fetching: asyncio.Lock
    ) -> None:
        self.store = store
        self._url = url
        self._token = token
        self._fetching = fetching  # Only saves downloading the same history twice.

    async def remote_branches(self, *patterns: str) -> dict[str, str]:
        """The tips of the branches with these exact names, or with a prefix such as `dibs/*`."""
        listing = await self._contact("ls-remote", "--heads", "--", self._url)
        if listing.status:
            raise _remote_failure(listing)
        return {
            name: sha
            for sha, name in re.findall(rf"^(\w+)\t{_HEADS}(.+)$", listing.output, re.M)
            if any(fnmatchcase(name, pattern) for pattern in patterns)
        }

    async def fetch(self, *shas: str) -> None:
        """Make these commits whole here, or raise NotFound if the remote lacks one."""
        _require_shas(*shas)
        if self.store.all_marked(shas):
            return
        async with self._fetching:
            if lacking := await self.store.lacking(shas):
                options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
                fetched = await self._contact("fetch", *options, "--", self._url, *lacking)
                if fetched.status:
                    raise _remote_failure(fetched)
            self.store.mark(shas)
        await self.store.tidy()

    async def push(
        self, branches: Mapping[str, str | None], *, expecting: Mapping[str, str] | None = None
    ) -> None:
        """Force all the branches to these commits, or none of them. None deletes a branch.

        A branch in `expecting` is changed only if the remote has it at that commit.
        """
        leases = expecting or {}
        _require_shas(*leases.values())
        if unpushed := leases.keys() - branches.keys():
            raise ValueError(f"Only a pushed branch can be expected somewhere: {sorted(unpushed)}")
        if malformed := [name for name in branches if not is_branch_name(name)]:
            raise ValueError(f"Not a branch name: {malformed[0]!r}")
        if not branches:
            return
        try:
            await self.fetch(*filter(None, branches.values()))
        except NotFound as error:
            raise Unavailable(f"A commit to push is not in the cache: {error.message}") from error

        options = [f"--force-with-lease={_HEADS}{name}:{sha}" for name, sha in leases.items()]
        refspecs = [
            f"{'' if name in leases else '+'}{sha or ''}:{_HEADS}{name}"  # A + overrides a lease.
            for name, sha in branches.items()
        ]
        pushed = await self._contact(
            "push", "--porcelain", "--atomic", *options, "--", self._url, *refspecs
        )
        if pushed.status:
            raise _remote_failure(pushed)

    async def commit(self, sha: str) -> Commit:
        await self.fetch(sha)
        [commit] = await self.store.commits("--max-count=1", sha)
        return commit

    async def tree(self, sha: str) -> str:
        return (await self.commit(sha)).tree

    async def has_path(self, sha: str, path: str) -> bool:
        await self.fetch(sha)
        return bool(await self.store.output("ls-tree", sha, "--", path))

    async def changes(self, old: str, new: str) -> dict[str, int]:
        """The paths that differ between two commits, with the lines added and removed in each."""
        await self.fetch(old, new)
        listing = await self.store.output("diff-tree", "-r", "-z", "--numstat", old, new)
        rows = (row.split("\t", 2) for row in listing.split("\0")[:-1])
        return {path: sum(int(n) for n in counts if n != "-") for *counts, path in rows}

    async def distance(self, old: str, new: str) -> int:
        """How many of `new`'s commits `old` lacks."""
        await self.fetch(old, new)
        return int(await self.store.output("rev-list", "--count", new, f"^{old}", "--"))

    async def beyond(self, head: str, tip: str) -> set[str]:
        """The commits that `head` has and `tip` lacks."""
        await self.fetch(head, tip)
        return set((await self.store.output("rev-list", head, f"^{tip}", "--")).split())

    async def contains(self, descendant: str, ancestor: str) -> bool:
        _require_shas(ancestor)
        await self.fetch(descendant)
        # All of the descendant's history is here now, so a commit that is not is no part of it.
        if not self.store.all_marked([ancestor]):
            lacking = await self.store.lacking([ancestor, descendant])
            if lacking == {ancestor}:
                return False
        return not await self.store.output("rev-list", "-1", ancestor, f"^{descendant}", "--")

    async def first_parents(self, tip: str, since: str) -> list[Commit]:
        """The commits that a branch gained on its way from `since` to `tip`, oldest first."""
        await self.fetch(tip, since)
        return await self.store.commits("--first-parent", tip, f"^{since}")

    async def _contact(self, *arguments: str) -> Outcome:
        token = await self._token()
        login = b64encode(f"x-access-token:{token}".encode()).decode()
        settings = {"http.extraHeader": f"Authorization: Basic {login}"}
        if self._url.startswith("http://127.0.0.1:"):  # No proxy can reach the sandbox.
            settings["http.proxy"] = ""
        outcome = await self.store.run(*arguments, settings=settings)
        errors = outcome.errors.replace(login, "***").replace(token, "***")
        return Outcome(outcome.status, outcome.output, errors)


def is_branch_name(name: str) -> bool:
    return not _BAD_BRANCH.search(name)


def _require_shas(*shas: str) -> None:
    for sha in shas:
        if not _SHA.fullmatch(sha):
            raise ValueError(f"Not a full commit sha: {sha!r}")


def _remote_failure(outcome: Outcome) -> GitHubError:
    if refused := _REFUSED_REF.findall(outcome.output):
        # The other branches of an atomic push fail only for the sake of the refused one.
        causes = [ref for ref in refused if not ref[1].startswith("atomic ")] or refused
        reasons = [f"{branch}: {reason}" for branch, reason in causes]
        return Rejected(422, "\n".join(reasons + _REMOTE_REMARK.findall(outcome.errors)))
    for refusal, status, wording in _REFUSALS:
        if re.search(wording, outcome.errors):
            return refusal(status, outcome.errors)
    return Unavailable(f"git got no answer from the remote: {outcome.errors}")
