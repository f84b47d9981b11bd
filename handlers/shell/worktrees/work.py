"""`push` and `finish`: from a worktree's commits to its pull request."""

import shlex
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from bot import tasks, titles
from bot.commands import table
from bot.commands.results import Result
from bot.markdown import code, copyable
from handlers.shell.checkout import Manifest
from handlers.shell.failed import Failed
from handlers.shell.session import Session
from handlers.shell.subprocesses import ProgramFailed
from handlers.shell.worktrees.clone import Clone, local, remote
from handlers.shell.worktrees.github import Pull

Outcome = Literal["opened", "pushed", "ready", "queued", "abandoned"]


class Progress(Result, frozen=True):
    outcome: Outcome
    task: str
    branch: str
    pull: int | None
    url: str | None


@dataclass
class Work:
    session: Session
    clone: Clone
    manifest: Manifest

    @classmethod
    def here(cls, session: Session) -> "Work":
        clone, manifest = Clone.of(session), session.manifest
        if manifest is None:
            raise Failed.because(
                "refused",
                "This worktree has no task. Go to one that `dibs start` made, "
                "or adopt this one with `dibs start TASK --here`.",
            )
        if session.client.agent != manifest.agent:
            raise Failed.because(
                "refused",
                f"This worktree belongs to {code(manifest.agent)}, and you are "
                f"{code(session.client.agent)}. If it is yours, give that name with `--as`.",
            )
        return cls(session, clone, manifest)

    def push(self) -> Progress:
        pull, is_new = self._publish()
        said = f"Opened the draft #{pull.number}" if is_new else f"Pushed to #{pull.number}"
        if self.clone.here.has_uncommitted_work():
            self.session.notice("There is uncommitted work, which was not pushed.")
        return self._progress("opened" if is_new else "pushed", pull, f"{said}: {pull.html_url}")

    def finish(self, *, queue: bool) -> Progress:
        self._require_committed()
        pull, _ = self._publish()
        if pull.draft:
            self.clone.github.mark_ready(pull)
        ready = f"#{pull.number} is ready for review: {pull.html_url}"
        if not queue:
            return self._progress("ready", pull, ready)
        try:
            queued = self.session.client.call(table.Queue(str(pull.number)))
        except Failed as failed:
            message = f"{ready}\nIt is not queued. {failed}"
            raise Failed(replace(failed.failure, message=message)) from None
        return self._progress("queued", pull, f"{ready}\n{queued.message}")

    def abandon(self) -> Progress:
        self._require_committed()
        task, pull = self.manifest.task, self._open_pull()
        said = f"Gave {tasks.mention(task)} back."
        try:
            self.session.client.call(table.Release(task))
        except Failed as failed:
            if failed.failure.holder is None:
                raise
            said = f"{failed.failure.holder.agent} has {tasks.mention(task)} already."
        if pull:
            self.clone.github.close(pull)
            said += f" Closed #{pull.number}."
        return self._progress("abandoned", pull, said)

    def require_pull(self) -> Pull:
        if pull := self._open_pull():
            return pull
        raise Failed.because("refused", "There is no pull request yet. `dibs push` opens one.")

    def _open_pull(self) -> Pull | None:
        pulls = self.clone.github.pulls_from(self.manifest.branch)
        if any(pull.merged_at and pull.number == self.manifest.pull for pull in pulls):
            raise Failed.because(
                "refused", f"#{self.manifest.pull} has merged. `dibs start` takes the next task."
            )
        return next((pull for pull in pulls if pull.is_open), None)

    def _publish(self) -> tuple[Pull, bool]:
        """The pull request, and whether it is new."""
        client, manifest = self.session.client, self.manifest
        if self.clone.here.branch() != manifest.branch:
            raise Failed.because(
                "refused",
                f"This worktree is not on its branch, {code(manifest.branch)}. "
                "Switch back to it, or finish the rebase.",
            )
        known = self._open_pull()
        if known:
            with suppress(Failed):  # It is only for the news. Saving work needs no server.
                client.call(table.Renew())
        else:
            if self.clone.is_within("HEAD", [remote(manifest.base)]):
                raise Failed.because("refused", "There is nothing to push. Commit something first.")
            client.call(table.Claim(manifest.task, branch=manifest.branch))
        self._push_branch()
        pull = known or self._open_draft()
        self.clone.here.write(replace(manifest, pull=pull.number))
        return pull, known is None

    def _push_branch(self) -> None:
        clone, branch = self.clone, self.manifest.branch
        push = "push", "--quiet", "origin", f"{local(branch)}:{local(branch)}"
        try:
            clone.online(*push)
        except ProgramFailed as failed:
            if "[rejected]" not in failed.complaint:
                raise
            self._push_rewritten(push)
        with clone.locked():
            clone.here.git("config", f"branch.{branch}.remote", "origin")
            clone.here.git("config", f"branch.{branch}.merge", local(branch))

    def _push_rewritten(self, push: tuple[str, ...]) -> None:
        """After a rebase or an amend. It replaces only commits that this branch once had."""
        try:
            self.clone.online(*push, "--force-with-lease", "--force-if-includes")
        except ProgramFailed as failed:
            if "[rejected]" not in failed.complaint:
                raise
            branch = self.manifest.branch
            with self.clone.locked():
                self.clone.fetch([branch])
            rebase = shlex.join(["git", "rebase", f"origin/{branch}"])
            raise Failed.because(
                "refused",
                f"{code(branch)} has commits on GitHub that you lack. "
                f"Run {copyable(rebase)}, and try again.",
            ) from None

    def _open_draft(self) -> Pull:
        github, manifest = self.clone.github, self.manifest
        if number := tasks.number(manifest.task):
            title, link = github.title(number), f"Closes #{number}"
        else:
            subjects = self.clone.here.git("log", "--format=%s", f"{remote(manifest.base)}..HEAD")
            title, link = subjects.split("\n")[-1], f"Task: {code(manifest.task)}"
        body = f"{link}\n\nAgent: {code(manifest.agent)}\n"
        title = titles.borrowed(title) or manifest.task
        return github.open_draft(manifest.branch, manifest.base, title, body)

    def _require_committed(self) -> None:
        if self.clone.here.has_uncommitted_work():
            raise Failed.because(
                "refused",
                "Uncommitted or untracked work would be left behind. "
                "`git status` shows it: commit it or discard it.",
            )

    def _progress(self, outcome: Outcome, pull: Pull | None, message: str) -> Progress:
        number, url = (pull.number, pull.html_url) if pull else (None, None)
        task, branch = self.manifest.task, self.manifest.branch
        return Progress(outcome, task, branch, number, url, message=message)
