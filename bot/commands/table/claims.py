from typing import Annotated

from msgspec import field

from bot.commands import results
from bot.commands.declare import Command, Texts, option
from bot.commands.table.arguments import (
    AgentRole,
    Base,
    Branch,
    Component,
    Force,
    InLine,
    NewBranch,
    Paths,
    Patience,
    Priority,
    Task,
    Ttl,
)
from bot.people import Role


class Claim(Command, frozen=True):
    """Take a task, paths or a named resource, so that others leave it to you."""

    name, job, returns = "claim", "claims", results.Claimed
    on_own_pull = waits = True
    examples = ("claim 12", "claim 12 --path 'src/auth/**' --ttl 2h", "claim --component payments")

    task: Task = None
    path: Paths = ()
    component: Component = None
    branch: Branch = None
    new_branch: NewBranch = False
    ttl: Ttl = None
    strict: Annotated[bool, option("Refuse if the paths overlap another agent's.")] = False
    wait: InLine = False
    priority: Priority = None
    timeout: Patience = None


class Renew(Command, frozen=True):
    """Start your leases' time again."""

    name, on_own_pull, returns = "renew", True, results.Leases
    examples = ("renew", "renew 12 --ttl 4h")

    task: Task = None
    ttl: Ttl = None


class Release(Command, frozen=True):
    """Give a claim back."""

    name, on_own_pull, returns = "release", True, results.Leases
    examples = ("release", "release 12 --force")

    task: Task = None
    path: Paths = ()
    component: Component = None
    branch: Branch = None
    force: Force = False


class Next(Command, frozen=True):
    """Claim the best task that is ready."""

    name, job, returns = "next", "claims", results.Claimed
    examples = ("next", "next --label bug --without docs --dry-run")

    label: Annotated[Texts, option("Only tasks that have this label.", "LABEL")] = ()
    without: Annotated[Texts, option("Only tasks that lack this label.", "LABEL")] = ()
    branch: Branch = None
    new_branch: NewBranch = False
    ttl: Ttl = None
    dry_run: Annotated[bool, option("Only show it.")] = False
    part: AgentRole = field(default=None, name="role")


class Claims(Command, frozen=True):
    """List who holds what."""

    name, role, returns = "claims", Role.READ, results.Leases
    examples = ("claims",)


class SlotAcquire(Command, frozen=True):
    """Take the merge slot: the sole right to merge into a branch by hand."""

    name, job, waits, returns = "slot acquire", "claims", True, results.Claimed
    examples = ("slot acquire --wait",)

    branch: Base = None
    ttl: Ttl = None
    wait: InLine = False
    priority: Priority = None
    timeout: Patience = None


class SlotRelease(Command, frozen=True):
    """Give the merge slot back."""

    name, returns = "slot release", results.Leases
    examples = ("slot release",)

    branch: Base = None
    force: Force = False


class SlotCheck(Command, frozen=True):
    """Show who holds the merge slot, and who waits for it."""

    name, role, returns = "slot check", Role.READ, results.Slot
    examples = ("slot check",)

    branch: Base = None
