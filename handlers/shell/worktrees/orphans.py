"""Worktrees whose claims have ended."""

import dataclasses
import shlex

from msgspec.structs import replace

from bot import tasks
from bot.commands import table
from bot.commands.results import Finding, Findings, Lease
from bot.markdown import code, copyable
from handlers.shell.checkout import Checkout, Manifest
from handlers.shell.session import Session
from handlers.shell.worktrees.clone import Clone, local, remote


def leases(clone: Clone) -> tuple[Lease, ...]:
    """Asked with no name, since a call with one renews and restores that agent's leases."""
    nameless = dataclasses.replace(clone.session.client, agent="")
    return tuple(nameless.call(table.Claims()).claims)


def is_claimed(manifest: Manifest, leases: tuple[Lease, ...]) -> bool:
    """A claim that a pull request with no name has inherited is known by its branch."""
    return any(
        (lease.agent.name, lease.kind, lease.name) == (manifest.agent, "task", manifest.task)
        or (lease.agent.name in (manifest.agent, "") and lease.branch == manifest.branch)
        for lease in leases
    )


def add_findings(session: Session, found: Findings) -> Findings:
    """To the server's, for `doctor`."""
    if session.checkout is None:
        return found
    clone = Clone.of(session)
    worktrees = clone.worktrees()
    live = leases(clone) if worktrees else ()
    orphans = tuple(_finding(clone, *each) for each in worktrees if not is_claimed(each[1], live))
    if not orphans:
        return found
    lines = [f"- {each.problem} Fix: {copyable(each.fix)}" for each in orphans]
    listed, _, checked = found.message.rpartition("\n\n")
    message = "\n".join([*([listed] if found.findings else []), *lines, "", checked])
    return replace(found, findings=found.findings + orphans, message=message)


def _finding(clone: Clone, checkout: Checkout, manifest: Manifest) -> Finding:
    problem = (
        f"The worktree {copyable(checkout.path)} is orphaned: "
        f"{code(manifest.agent)} no longer has {tasks.mention(manifest.task)}."
    )
    fix, path, branch = "dibs gc", shlex.quote(str(checkout.path)), manifest.branch
    if checkout.path.exists() and checkout.has_uncommitted_work():
        problem += " It has uncommitted work."
        fix = f"git -C {path} stash --include-untracked && dibs gc"
    elif not manifest.pull and not clone.is_within(
        local(branch), [remote(branch), remote(manifest.base)]
    ):
        problem += " It has unpushed commits."
        fix = f"cd {path} && dibs push"
    return Finding("orphaned_worktree", problem, fix)
