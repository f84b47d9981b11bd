"""What a clone's worktrees share: its branches, its remote, and one lock."""

import fcntl
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bot.markdown import code
from handlers.shell import settings, subprocesses
from handlers.shell.checkout import Checkout, Manifest, follow
from handlers.shell.failed import Failed
from handlers.shell.session import Session
from handlers.shell.subprocesses import ProgramFailed
from handlers.shell.worktrees.github import GitHub

_ALLOCATED = "dibsbase"  # In a branch's config: Dibs made it, from this base.
_NEEDS_LOGIN = ("could not read Username", "could not read Password", "Authentication failed")
_HELPER = '!f() { echo username=x-access-token; echo "password=$DIBS_GIT_TOKEN"; }; f'


def local(branch: str) -> str:
    return f"refs/heads/{branch}"


def remote(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


@dataclass
class Clone:
    session: Session
    here: Checkout

    @classmethod
    def of(cls, session: Session) -> "Clone":
        if session.checkout is None:
            raise Failed.because("usage", "This folder is not in a clone. Run it in one.")
        return cls(session, session.checkout)

    @cached_property
    def main(self) -> Checkout:
        pointer = self.here.git_dir / "commondir"
        if not pointer.exists():
            return self.here
        common = follow(pointer)
        return Checkout(common.parent if common.name == ".git" else common, common)

    @cached_property
    def github(self) -> GitHub:
        origin = self.here.origin()
        urls = origin.api_urls() if origin else None
        if urls is None:
            raise Failed.because(
                "usage",
                f"`origin` is not on {code(settings.github_host())}, so it is not sent your token. "
                "If it is your GitHub Enterprise, set `GH_HOST` to its host name.",
            )
        return GitHub(*urls, self.session.repository, self.session.client.token)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Git's own locks fail at once if they are taken. This one waits."""
        with (self.main.git_dir / "dibs.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def worktrees(self) -> list[tuple[Checkout, Manifest]]:
        """Those with a manifest for this repository, even if their folders are gone."""
        pointers = sorted(self.main.git_dir.glob("worktrees/*/gitdir"))
        every = [self.main, *(Checkout(follow(each).parent, each.parent) for each in pointers)]
        repository = self.session.repository.lower()
        return [
            (checkout, manifest)
            for checkout in every
            if (manifest := checkout.manifest()) and manifest.repository.lower() == repository
        ]

    def place_for(self, branch: str) -> Path:
        """Outside the clone, so that no tool takes a worktree for a part of another."""
        clone, chosen = self.main.path, settings.worktrees_folder()
        folder = clone / chosen / clone.name if chosen else Path(f"{clone}.worktrees")
        return (folder / re.sub(r"[^\w.-]+", "-", branch.rpartition("/")[2])).resolve()

    def tip(self, ref: str) -> str:
        """Empty if there is no such commit."""
        return self.here.ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def is_within(self, commit: str, others: Iterable[str]) -> bool:
        excluded = [f"^{other}" for other in others]
        return not self.here.git("rev-list", "-1", "--ignore-missing", commit, *excluded, "--")

    def checked_out_at(self, branch: str) -> str:
        """A worktree's path, or nothing."""
        return self.here.git("for-each-ref", "--format=%(worktreepath)", local(branch))

    def mark_allocated(self, branch: str, base: str) -> None:
        self.here.git("config", f"branch.{branch}.{_ALLOCATED}", base)

    def forget(self, branch: str) -> None:
        self.here.ask("config", "--remove-section", f"branch.{branch}")

    def allocated(self) -> dict[str, str]:
        """The branches that Dibs made, each with its base."""
        lines = self.here.ask("config", "--get-regexp", rf"^branch\..*\.{_ALLOCATED}$")
        return dict(re.findall(rf"^branch\.(.+)\.{_ALLOCATED} (.+)$", lines, re.MULTILINE))

    def default_branch(self) -> str:
        first_line = self.online("ls-remote", "--symref", "origin", "HEAD").partition("\t")[0]
        return first_line.removeprefix("ref: refs/heads/")

    def fetch(self, branches: Iterable[str]) -> None:
        """With a pattern, a branch that origin lacks is pruned, and is no error."""
        patterns = [f"+{local(branch)}*:{remote(branch)}*" for branch in sorted(set(branches))]
        self.online("fetch", "--quiet", "--prune", "--no-tags", "origin", *patterns)

    def online(self, *words: str) -> str:
        """Run git with the user's own credentials, and failing those with the token."""
        # A single-branch clone would not otherwise note what it has pushed.
        git = "git", "-C", self.here.path, "-c", f"remote.origin.fetch=+{local('*')}:{remote('*')}"
        try:
            return subprocesses.run(*git, *words)
        except ProgramFailed as failed:
            origin = self.here.origin()
            needs_login = any(sign in failed.complaint for sign in _NEEDS_LOGIN)
            if not (needs_login and origin and origin.takes_token):
                raise
        # The first drops the user's helpers, which git would tell to store the token.
        helpers = "-c", "credential.helper=", "-c", f"credential.{origin.site}.helper={_HELPER}"
        secret = {"DIBS_GIT_TOKEN": self.session.client.token}
        return subprocesses.run(*git, *helpers, *words, environment=secret)
