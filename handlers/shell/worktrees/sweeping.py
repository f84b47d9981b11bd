"""`gc`: removing the worktrees and branches that nobody needs, and whose work is all on GitHub."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from bot import tasks
from bot.commands.results import Result
from bot.markdown import code, copyable
from handlers.shell import subprocesses
from handlers.shell.checkout import Checkout, Manifest
from handlers.shell.failed import Failed
from handlers.shell.session import Session
from handlers.shell.worktrees import orphans
from handlers.shell.worktrees.clone import Clone, local, remote
from handlers.shell.worktrees.github import Pull

Kind = Literal["worktree", "manifest", "branch", "remote_branch"]

_NOUNS = {"manifest": "manifest of the adopted worktree", "remote_branch": "remote branch"}
_UNCOMMITTED, _UNPUSHED = "it has uncommitted or untracked work", "it has unpushed commits"
_TO_DISCARD = "To throw work away, run `git worktree remove --force PATH` and `git branch -D NAME`."


class Item(Struct, frozen=True):
    kind: Kind
    name: str
    reason: str = ""  # Why it was kept.

    def __str__(self) -> str:
        return f"the {_NOUNS.get(self.kind, self.kind)} {copyable(self.name)}"


class Collected(Result, frozen=True):
    dry_run: bool
    removed: tuple[Item, ...]
    kept: tuple[Item, ...]


def collect(session: Session, *, dry_run: bool) -> Collected:
    clone = Clone.of(session)
    sweep = Sweep(clone, dry_run)
    with clone.locked():  # So that no `start` makes a worktree after the claims were read.
        worktrees, branches = clone.worktrees(), clone.allocated()
        leases = orphans.leases(clone)
        bases = branches | {manifest.branch: manifest.base for _, manifest in worktrees}
        if bases:
            clone.fetch([*bases, *bases.values()])
        for checkout, manifest in worktrees:
            if orphans.is_claimed(manifest, leases):
                reason = f"{code(manifest.agent)} has {tasks.mention(manifest.task)}"
                sweep.kept.append(Item("worktree", str(checkout.path), reason))
            elif sweep.worktree(checkout, manifest) and not manifest.adopted:
                continue
            branches.pop(manifest.branch, None)
        for branch, base in branches.items():
            if any(lease.branch == branch for lease in leases):
                sweep.kept.append(Item("branch", branch, "it is claimed"))
            else:
                sweep.branch(branch, base)
    advice = [_TO_DISCARD] if any(i.reason in (_UNCOMMITTED, _UNPUSHED) for i in sweep.kept) else []
    message = "\n".join(sweep.lines() + advice) or "There is nothing to tidy up."
    return Collected(dry_run, tuple(sweep.removed), tuple(sweep.kept), message=message)


@dataclass
class Sweep:
    clone: Clone
    dry_run: bool = False
    removed: list[Item] = field(default_factory=list)
    kept: list[Item] = field(default_factory=list)
    _pulls: dict[str, list[Pull]] = field(default_factory=dict)

    def lines(self) -> list[str]:
        verb = "Would remove" if self.dry_run else "Removed"
        return [f"{verb} {item}." for item in self.removed] + [
            f"Kept {item}: {item.reason}." for item in self.kept
        ]

    def worktree(self, checkout: Checkout, manifest: Manifest) -> bool:
        """Whether it has gone."""
        name = str(checkout.path)
        if manifest.adopted:
            return self._remove(
                Item("manifest", name),
                lambda: self._unsaved(checkout, manifest),
                checkout.manifest_path.unlink,
            )
        return self._remove(
            Item("worktree", name),
            lambda: self._unsaved(checkout, manifest) or self._in_use(checkout),
            lambda: self.clone.here.git("worktree", "remove", checkout.path),
        )

    def branch(self, branch: str, base: str) -> None:
        clone = self.clone
        if clone.tip(local(branch)) and not self._remove(
            Item("branch", branch),
            lambda: self._is_checked_out(branch) or self._unpushed(local(branch), branch, base),
            lambda: clone.here.git("branch", "--delete", "--force", "--", branch),
        ):
            return
        all_gone = self._remote_branch(branch, base)
        if self.dry_run:
            return
        if all_gone:
            clone.forget(branch)
        else:
            clone.mark_allocated(branch, base)  # For a later run. Git has dropped the mark.

    def _remote_branch(self, branch: str, base: str) -> bool:
        tip = self.clone.tip(remote(branch))
        if not (tip and branch.startswith("agent/")):  # Any other is a person's to delete.
            return True
        unmoved = f"--force-with-lease={local(branch)}:{tip}"
        return self._remove(
            Item("remote_branch", branch),
            lambda: self._needed_on_github(branch, base, tip),
            lambda: self.clone.online("push", "--quiet", unmoved, "origin", f":{local(branch)}"),
        )

    def _remove(self, item: Item, objection: Callable[[], str], act: Callable[[], object]) -> bool:
        try:
            reason = objection()
            if not (reason or self.dry_run):
                act()
        except Failed as failed:
            reason = " ".join(str(failed).split()).rstrip(".")
        if reason:
            self.kept.append(Item(item.kind, item.name, reason))
        else:
            self.removed.append(item)
        return not reason

    def _unsaved(self, checkout: Checkout, manifest: Manifest) -> str:
        if checkout.path.exists() and checkout.has_uncommitted_work():
            return _UNCOMMITTED
        if checkout.path.exists() and checkout.has_hidden_edits():
            return "it has edits that `assume-unchanged` or `skip-worktree` hides"
        head = subprocesses.run("git", f"--git-dir={checkout.git_dir}", "rev-parse", "HEAD")
        branch, base = manifest.branch, manifest.base
        return self._unpushed(head, branch, base) or self._unpushed(local(branch), branch, base)

    def _in_use(self, checkout: Checkout) -> str:
        if checkout == self.clone.here:
            return "you are in it"
        return "it is locked" if (checkout.git_dir / "locked").exists() else ""

    def _is_checked_out(self, branch: str) -> str:
        path = self.clone.checked_out_at(branch)
        stays = path and Item("worktree", path) not in self.removed
        return f"it is checked out in {copyable(path)}" if stays else ""

    def _unpushed(self, commit: str, branch: str, base: str) -> str:
        on_branches = [remote(branch), remote(base)]
        if self.clone.is_within(commit, on_branches):
            return ""
        return "" if self.clone.is_within(commit, on_branches + self._heads(branch)) else _UNPUSHED

    def _needed_on_github(self, branch: str, base: str, tip: str) -> str:
        own = [pull for pull in self._pulls_from(branch) if pull.is_open]
        if users := own or self.clone.github.open_pulls_into(branch):
            return f"#{users[0].number} is open"
        is_spare = self.clone.is_within(tip, [remote(base), *self._heads(branch)])
        return "" if is_spare else "its commits are nowhere else"

    def _heads(self, branch: str) -> list[str]:
        """GitHub keeps a pull request's commits, even after a squash and without its branch."""
        pulls = self._pulls_from(branch)
        if missing := [pull for pull in pulls if not self.clone.tip(pull.head.sha)]:
            refs = [f"refs/pull/{pull.number}/head" for pull in missing]
            self.clone.online("fetch", "--quiet", "--no-tags", "origin", *refs)
        return [pull.head.sha for pull in pulls]

    def _pulls_from(self, branch: str) -> list[Pull]:
        if branch not in self._pulls:
            self._pulls[branch] = self.clone.github.pulls_from(branch)
        return self._pulls[branch]
