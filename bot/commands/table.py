"""Every command: its name, arguments, role, help and examples. Each way in is built from this."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct, field

from bot.people import Role


def positional(description: str) -> Meta:
    return Meta(description=description, extra={"positional": True})


def option(description: str, placeholder: str = "") -> Meta:
    return Meta(description=description, extra={"placeholder": placeholder})


Task = Annotated[str | None, positional("An issue, a pull request or an outside id.")]
PullRequest = Annotated[str | None, positional("A pull request.")]
Branch = Annotated[str | None, positional("A base branch.")]
Component = Annotated[str | None, option("A component, or any named resource.", "NAME")]


class Command(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: ClassVar[str]
    examples: ClassVar[tuple[str, ...]]
    role: ClassVar[Role] = Role.WRITE
    job: ClassVar[str | None] = None  # The config section that can switch it off.
    on_own_pull: ClassVar[bool] = False  # Whether the well-known coding agents may use it there.

    agent: Annotated[str, option("The agent to act as.", "NAME")] = field(default="", name="as")


class Claim(Command, frozen=True):
    """Take a task or a named resource, so that others leave it to you."""

    name, job, on_own_pull = "claim", "claims", True
    examples = ("claim", "claim 12 --as planner", "claim --component payments")

    task: Task = None
    component: Component = None


class Release(Command, frozen=True):
    """Give a claim back."""

    name, on_own_pull = "release", True
    examples = ("release", "release 12 --force")

    task: Task = None
    component: Component = None
    force: Annotated[bool, option("End someone else's claim, and tell them.")] = False


class Claims(Command, frozen=True):
    """List who holds what."""

    name, role = "claims", Role.READ
    examples = ("claims",)


class GateAdd(Command, frozen=True):
    """Block a task until something has happened."""

    name, job = "gate add", "gates"
    examples = ("gate add gh:pr 12", 'gate add gh:run 9876543210 --reason "needs the deploy"')

    kind: Annotated[Literal["gh:pr", "gh:run"], positional("What to wait for.")]
    target: Annotated[str | None, positional("The pull request or the run.")] = None
    blocks: Annotated[tuple[str, ...], option("A task to block.", "TASK")] = ()
    reason: Annotated[str, option("Why it has to wait.", "TEXT")] = ""


class GateResolve(Command, frozen=True):
    """Open a gate by hand."""

    name = "gate resolve"
    examples = ("gate resolve 3",)

    id: Annotated[int, positional("The gate's number."), Meta(ge=1, le=2**31 - 1)]


class GateList(Command, frozen=True):
    """List the gates that are blocking work."""

    name, role = "gate list", Role.READ
    examples = ("gate list --all",)

    all: Annotated[bool, option("Open gates too.")] = False


class Queue(Command, frozen=True):
    """Land a pull request once it passes on the latest base."""

    name, job = "queue", "queue"
    examples = ("queue", "queue 12 --priority high")

    pr: PullRequest = None
    priority: Annotated[Literal["low", "normal", "high"] | None, option("How urgent it is.")] = None
    sha: Annotated[str | None, option("Land this commit and no later one.", "SHA")] = None


class Unqueue(Command, frozen=True):
    """Take a pull request out of the queue."""

    name = "unqueue"
    examples = ("unqueue",)

    pr: PullRequest = None


class Pause(Command, frozen=True):
    """Stop a branch's queue from building and landing."""

    name = "pause"
    examples = ("pause", 'pause release/2.0 --reason "cutting a release"')

    branch: Branch = None
    reason: Annotated[str, option("Why.", "TEXT")] = ""


class Resume(Command, frozen=True):
    """Start a paused queue again."""

    name = "resume"
    examples = ("resume",)

    branch: Branch = None


class Status(Command, frozen=True):
    """Show the claims, the gates, the queue and anything that is wrong."""

    name, role = "status", Role.READ
    examples = ("status",)


class Help(Command, frozen=True):
    """List the commands, or explain one."""

    name, role = "help", Role.READ
    examples = ("help", "help gate add")

    command: Annotated[tuple[str, ...], positional("A command's name.")] = ()


COMMANDS = {command.name: command for command in Command.__subclasses__()}
