"""`start`: a claim, a branch, a worktree and its manifest. All of them, or none."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from bot import tasks
from bot.commands import table
from bot.commands.results import Claimed, Lease, Likeness, PathOverlap, Result
from bot.markdown import code, copyable, series
from handlers.shell.checkout import Checkout, Manifest, follow
from handlers.shell.client import Client
from handlers.shell.failed import Failed
from handlers.shell.session import Session
from handlers.shell.worktrees import orphans
from handlers.shell.worktrees.clone import Clone, local, remote
from handlers.shell.worktrees.sweeping import Sweep


@dataclass(frozen=True)
class Wish:
    task: str | None
    path: tuple[str, ...]
    ttl: str | None
    label: tuple[str, ...]
    without: tuple[str, ...]
    role: str | None


class Started(Result, frozen=True):
    outcome: str  # The claim's.
    path: str
    agent: str
    task: str
    branch: str
    base: str
    pull: int | None
    lease: Lease | None
    paths: tuple[str, ...]
    overlaps: tuple[PathOverlap, ...]
    manifest: str
    duplicates: tuple[Likeness, ...]
    brief: str | None


def start(session: Session, wish: Wish, *, here: bool) -> Started:
    steps = _Start(Clone.of(session), session.named_client(), wish, here)
    with steps.undo:
        started = steps.run()
        steps.undo.pop_all()
    return started


@dataclass
class _Start:
    clone: Clone
    client: Client
    wish: Wish
    here: bool
    undo: ExitStack = field(default_factory=ExitStack)

    def run(self) -> Started:
        claimed = self._claim(self._branch_to_adopt() if self.here else None)
        with self.clone.locked(), ExitStack() as undo_locally:
            checkout, manifest = self._settle_in(self._manifest(claimed), undo_locally)
            checkout.write(manifest)
            undo_locally.pop_all()
            remarks = self._clear_predecessors(checkout, manifest.task)
        where = f"The worktree is {copyable(checkout.path)}."
        # The brief that came with `next` knows nothing of the paths, which were claimed after it.
        brief = None if self.wish.path else claimed.brief
        return Started(
            outcome=claimed.outcome,
            path=str(checkout.path),
            agent=manifest.agent,
            task=manifest.task,
            branch=manifest.branch,
            base=manifest.base,
            pull=manifest.pull,
            lease=manifest.lease,
            paths=manifest.paths,
            overlaps=claimed.overlaps,
            manifest=str(checkout.manifest_path),
            duplicates=claimed.duplicates,
            brief=brief or self._brief(manifest.task),
            message="\n".join([claimed.message, *remarks, where]),
        )

    def _brief(self, task: str) -> str | None:
        try:
            return str(self.client.call(table.Brief(task, self.wish.role)).message)
        except Failed as failed:
            if failed.failure.error != "refused":  # Which means that briefing is switched off.
                raise
            return None

    def _named_task(self) -> str | None:
        with suppress(ValueError):  # The server says what is wrong with it.
            return self.wish.task and tasks.parse(self.wish.task, self.client.repository)
        return None

    def _branch_to_adopt(self) -> str | None:
        """The current one, unless it is everyone's or an earlier task's."""
        clone, earlier, task = self.clone, self.clone.session.manifest, self._named_task()
        self._own_worktree(task)  # It refuses if that is another, before anything is claimed.
        is_others = earlier and earlier.agent != self.client.agent
        if earlier and is_others and orphans.is_claimed(earlier, orphans.leases(clone)):
            raise Failed.because(
                "refused", f"{code(earlier.agent)} is at work here. Leave out `--here`."
            )
        branch = clone.here.branch()
        if earlier and earlier.branch == branch and earlier.task != task:
            return None
        return None if branch in ("", clone.default_branch()) else branch

    def _claim(self, branch: str | None) -> Claimed:
        wish, new = self.wish, branch is None
        if wish.task is None:
            asked = table.Next(wish.label, wish.without, branch, new, wish.ttl, part=wish.role)
            claimed: Claimed = self.client.call(asked, self.clone.session.meanwhile)
        else:
            claimed = self._claim_named(wish.task, branch)
        if claimed.outcome == "nothing_ready":
            raise Failed.because("refused", claimed.message)
        if claimed.outcome == "granted":
            for lease in claimed.claims:
                self.undo.callback(self._give_back, lease.name)
        if wish.task is None and wish.path:
            more = self.client.call(table.Claim(claimed.task or str(claimed.pull), wish.path))
            _, *overlaps = more.message.split("\n\n")  # It begins with "already yours".
            paths = f"Its paths are {series(map(code, wish.path))}."
            message = "\n".join([f"{claimed.message} {paths}", *overlaps])
            return replace(claimed, claims=more.claims, overlaps=more.overlaps, message=message)
        return claimed

    def _claim_named(self, task: str, branch: str | None) -> Claimed:
        wish, own = self.wish, self._own_worktree(self._named_task())
        branch = branch or (own[1].branch if own else None)
        try:
            asked = table.Claim(task, wish.path, branch=branch, new_branch=not branch, ttl=wish.ttl)
            claimed: Claimed = self.client.call(asked)
        except Failed as failed:
            holder = failed.failure.holder
            if holder is None or holder.name != self._named_task():
                raise
            message = (
                f"{tasks.mention(holder.name)} is claimed by {holder.agent}. "
                "If that is you, give that name with `--as`. If not, `dibs start` finds other work."
            )
            raise Failed(replace(failed.failure, message=message)) from None
        return claimed

    def _give_back(self, task: str) -> None:
        try:
            self.client.call(table.Release(task))
        except Failed as failed:
            self.client.news.append(f"{tasks.mention(task)} stays claimed for now. {failed}")

    def _manifest(self, claimed: Claimed) -> Manifest:
        task, branch, base = claimed.task or str(claimed.pull), claimed.branch, claimed.base
        if claimed.pull:  # Its work is wherever the pull request is, whoever named the branch.
            pull = self.clone.github.pull(claimed.pull)
            if pull.is_from_fork:
                message = f"#{pull.number} comes from a fork. Work on it in a clone of that."
                raise Failed.because("refused", message)
            branch, base = pull.head.ref, pull.base.ref
        assert branch
        assert base
        if branch.startswith("-"):
            message = f"Git would take the branch {code(branch)} for an option. Use another branch."
            raise Failed.because("refused", message)
        return Manifest(
            repository=self.client.repository,
            agent=self.client.agent,
            task=task,
            branch=branch,
            base=base,
            lease=next(iter(claimed.claims), None),
            paths=tuple(path for lease in claimed.claims for path in lease.paths),
            pull=claimed.pull,
            adopted=self.here,
        )

    def _own_worktree(self, task: str | None) -> tuple[Checkout, Manifest] | None:
        for checkout, manifest in self.clone.worktrees():
            if (manifest.task, manifest.agent) == (task, self.client.agent):
                if self.here and checkout != self.clone.here and checkout.path.exists():
                    raise Failed.because(
                        "refused",
                        f"{tasks.mention(manifest.task)} has a worktree already. "
                        f"Work in {copyable(checkout.path)}.",
                    )
                return checkout, manifest
        return None

    def _settle_in(self, manifest: Manifest, undo: ExitStack) -> tuple[Checkout, Manifest]:
        clone = self.clone
        if own := self._own_worktree(manifest.task):
            checkout, earlier = own
            if checkout.path.exists():
                if manifest.lease is None:  # An ejection's answer leaves the claim out.
                    return checkout, replace(earlier, pull=manifest.pull)
                return checkout, replace(manifest, branch=earlier.branch, adopted=earlier.adopted)
            clone.here.git("worktree", "remove", checkout.path)
        clone.fetch([manifest.base, manifest.branch])
        if self.here:
            self._switch(manifest, undo)
            earlier_here = clone.session.manifest
            return clone.here, replace(manifest, adopted=not earlier_here or earlier_here.adopted)
        if at := clone.checked_out_at(manifest.branch):  # As for a pull request made by hand.
            found = Checkout.around(Path(at))
            if found and found.path == Path(at) and found.manifest() is None:
                return found, replace(manifest, adopted=True)
        return self._add_worktree(manifest, undo), manifest

    def _add_worktree(self, manifest: Manifest, undo: ExitStack) -> Checkout:
        clone = self.clone
        path = clone.place_for(manifest.branch)
        if path.exists():
            raise Failed.because(
                "refused", f"{copyable(path)} is in the way. Move it, and try again."
            )
        self._make_branch(manifest, remote(manifest.base), undo)
        # A hook that fails leaves the worktree behind.
        undo.callback(clone.here.ask, "worktree", "remove", "--force", path)
        clone.here.git("worktree", "add", "--quiet", path, manifest.branch)
        return Checkout(path, follow(path / ".git"))

    def _switch(self, manifest: Manifest, undo: ExitStack) -> None:
        """Work that was begun with no task comes along. An earlier task's does not."""
        clone, here, base = self.clone, self.clone.here, remote(manifest.base)
        was, earlier = here.branch(), clone.session.manifest
        if was == manifest.branch:
            return
        leaves_task = earlier is not None and earlier.branch == was
        if leaves_task and here.has_uncommitted_work():
            raise Failed.because(
                "refused", "The last task has uncommitted work here. Commit it or discard it."
            )
        fresh = leaves_task or clone.is_within("HEAD", [base])
        self._make_branch(manifest, base if fresh else "HEAD", undo)
        undo.callback(here.ask, "switch", *([was] if was else ["--detach", clone.tip("HEAD")]))
        here.git("switch", "--quiet", manifest.branch)

    def _make_branch(self, manifest: Manifest, start: str, undo: ExitStack) -> None:
        """An agent that comes back to a task finds its commits, here or on GitHub."""
        clone, branch = self.clone, manifest.branch
        if not clone.tip(local(branch)):
            clone.here.git("branch", "--no-track", "--", branch, clone.tip(remote(branch)) or start)
            undo.callback(clone.here.ask, "branch", "--delete", "--force", "--", branch)
            clone.mark_allocated(branch, manifest.base)

    def _clear_predecessors(self, own: Checkout, task: str) -> list[str]:
        """The worktrees of those who had the task before go, unless that would lose work."""
        sweep = Sweep(self.clone)
        for checkout, manifest in self.clone.worktrees():
            if manifest.task == task and checkout != own:
                sweep.worktree(checkout, manifest)
        return [f"From an earlier claim: {line}" for line in sweep.lines()]
