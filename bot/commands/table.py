"""Every command: its name, arguments, role, help and examples. Each way in is built from this."""

from typing import Annotated, Literal

from msgspec import Meta, field

from bot.commands import results
from bot.commands.declare import Command, Number, Text, Texts, Way, option, positional, words
from bot.people import Role

LIVE = Way.HTTP | Way.MCP  # The ways on which an answer can be waited for.
NOT_MCP = Way.COMMENT | Way.HTTP

Task = Annotated[Text | None, positional("An issue, a pull request or an outside id.")]
PullRequest = Annotated[Text | None, positional("A pull request.")]
Base = Annotated[Text | None, positional("A base branch.")]
Paths = Annotated[Texts, option("Files, as a glob such as src/auth/**.", "GLOB")]
Component = Annotated[Text | None, option("A component, or any named resource.", "NAME")]
Branch = Annotated[Text | None, option("A branch to work on.", "NAME")]
NewBranch = Annotated[bool, option("Allocate a branch for the task.", ways=LIVE)]
Ttl = Annotated[Text | None, option("How long the lease lasts unrenewed, such as 2h.", "TIME")]
Priority = Annotated[Literal["low", "normal", "high"] | None, option("How urgent it is.")]
InLine = Annotated[bool, option("If it is taken, wait in line for it.")]
Patience = Annotated[Text | None, option("Stop waiting after this long.", "TIME", LIVE)]
Force = Annotated[bool, option("End someone else's claim, and tell them.", ways=NOT_MCP)]
Kinds = Annotated[Texts, option("Only events whose kind starts so, such as claim.", "KIND")]
OfTask = Annotated[Text | None, option("Only events about this task.", "TASK")]
OfAgent = Annotated[Text | None, option("Only events about this agent or login.", "NAME")]
AgentRole = Annotated[Text | None, option("What the agent is there for, such as reviewer.", "NAME")]
DecisionId = Annotated[Number, positional("The decision's number.")]
Cursor = Annotated[Number | None, option("Start after the event with this id.", "ID")]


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


class GateAdd(Command, frozen=True):
    """Block a task until something has happened."""

    name, job, returns = "gate add", "gates", results.OneGate
    examples = (
        "gate add gh:pr 12 --blocks 31",
        "gate add gh:run Deploy --blocks 31 --timeout 2h",
        "gate add timer 30m --blocks 31",
        'gate add human --blocks 31 --reason "approve the schema"',
    )

    kind: Annotated[
        Literal["gh:pr", "gh:run", "gh:issue", "timer", "human"], positional("What to wait for.")
    ] = "human"
    target: Annotated[
        Text | None, positional("The pull request, the run or workflow, the issue, or the time.")
    ] = None
    blocks: Annotated[Texts, option("A task to block.", "TASK")] = ()
    timeout: Annotated[Text | None, option("Escalate if it is shut for this long.", "TIME")] = None
    reason: Annotated[Text, option("Why it has to wait.", "TEXT")] = ""
    by: Annotated[Text | None, option("Who alone may resolve a human gate.", "LOGIN")] = None


class GateResolve(Command, frozen=True):
    """Open a gate by hand."""

    name, returns = "gate resolve", results.OneGate
    examples = ("gate resolve 3",)

    id: Annotated[Number, positional("The gate's number.")]


class GateList(Command, frozen=True):
    """List the gates that are blocking work."""

    name, role, returns = "gate list", Role.READ, results.Gates
    examples = ("gate list --all",)

    all: Annotated[bool, option("Open gates too.")] = False


class GateCheck(Command, frozen=True):
    """Read every shut gate's condition from GitHub now."""

    name, returns = "gate check", results.Gates
    examples = ("gate check",)


class Wait(Command, frozen=True):
    """Wait until no gate blocks a task."""

    name, role, ways, waits, returns = "wait", Role.READ, LIVE, True, results.Waited
    examples = ("wait 12", "wait 12 --merged --timeout 2h")

    task: Task = None
    merged: Annotated[bool, option("Wait until its pull request lands or is ejected.")] = False
    timeout: Patience = None


class Queue(Command, frozen=True):
    """Land a pull request once it passes on the latest base."""

    name, job = "queue", "queue"
    examples = ("queue 12", "queue 12 --priority high")

    pr: PullRequest = None
    priority: Priority = None
    sha: Annotated[Text | None, option("Land this commit and no later one.", "SHA")] = None


class Unqueue(Command, frozen=True):
    """Take a pull request out of the queue."""

    name = "unqueue"
    examples = ("unqueue 12",)

    pr: PullRequest = None


class Pause(Command, frozen=True):
    """Stop a branch's queue from building and landing."""

    name = "pause"
    examples = ("pause", 'pause release/2.0 --reason "cutting a release"')

    branch: Base = None
    reason: Annotated[Text, option("Why.", "TEXT")] = ""


class Resume(Command, frozen=True):
    """Start a paused queue again."""

    name = "resume"
    examples = ("resume",)

    branch: Base = None


class Overlaps(Command, frozen=True):
    """Find the work that this would repeat, before any code exists."""

    name, role, job, returns = "overlaps", Role.READ, "overlaps", results.Overlaps
    examples = ("overlaps add retry to payments --path 'src/pay/**'",)

    text: Annotated[Text, words("What the work is.")] = ""
    path: Paths = ()


class Distinct(Command, frozen=True):
    """Say for good that two pull requests are not duplicates."""

    name, on_own_pull = "distinct", True
    examples = ("distinct 12", "distinct 12 14")

    other: Annotated[Text, positional("The pull request that it was taken for.")]
    pr: PullRequest = None


class Brief(Command, frozen=True):
    """Get the rules, decisions, skills and neighbours that bear on your work."""

    name, role, job, returns = "brief", Role.READ, "briefing", results.Briefing
    examples = ("brief", "brief 12 --role reviewer --budget 4000")

    task: Task = None
    part: AgentRole = field(default=None, name="role")
    path: Paths = ()
    budget: Annotated[
        int, option("The most characters that it may have.", "N"), Meta(ge=400, le=60_000)
    ] = 16_000


class Heartbeat(Command, frozen=True):
    """Say how you are getting on, renew your leases, and hear what is new."""

    name, job = "heartbeat", "briefing"
    examples = ("heartbeat", "heartbeat tests pass, writing docs")

    text: Annotated[Text, words("Your progress.")] = ""


class Direct(Command, frozen=True):
    """Send a directive, or with no arguments show who has read the latest."""

    name, job, returns = "direct", "briefing", results.Directives
    examples = ("direct scout Leave the parser alone", "direct all Rebase on main", "direct")

    to: Annotated[Text | None, positional("An agent's name, a role, or all.", "AGENT")] = None
    text: Annotated[Text, words("What to tell them.")] = ""


class Ack(Command, frozen=True):
    """Acknowledge your directives and changed rules, or those of a pull request's agent."""

    name, job, on_own_pull, returns = "ack", "briefing", True, results.Acknowledged
    examples = ("ack", "ack 12")

    pull: Annotated[Text | None, positional("A pull request, to speak for its agent.", "PR")] = None


class Note(Command, frozen=True):
    """Keep a decision, for the briefs of the agents that it bears on."""

    name, job, returns = "note", "briefing", results.Decisions
    examples = ("note Money is counted in cents --path src/pay/", "note Use UTC --supersedes 4")

    text: Annotated[Text, words("The decision.")] = ""
    path: Paths = ()
    supersedes: Annotated[Number | None, option("A decision that it replaces.", "ID")] = None


class Promote(Command, frozen=True):
    """Keep a decision that was only a candidate."""

    name, job, returns = "promote", "briefing", results.Decisions
    examples = ("promote 4",)

    id: DecisionId


class Withdraw(Command, frozen=True):
    """Take a decision out of the briefs."""

    name, returns = "withdraw", results.Decisions
    examples = ("withdraw 4",)

    id: DecisionId


class ListDecisions(Command, frozen=True):
    """List the newest decisions and candidates, or search the decisions."""

    name, role, returns = "decisions", Role.READ, results.Decisions
    examples = ("decisions", "decisions --state candidate", "decisions retry payments")

    text: Annotated[Text, words("Words to search for.")] = ""
    path: Paths = ()
    state: Annotated[results.DecisionState | None, option("List only these.")] = None


class ListSkills(Command, frozen=True):
    """List the skills and the problems that deserve one, search them, or show one."""

    name, role, job, returns = "skills", Role.READ, "briefing", results.Skills
    examples = ("skills", "skills database migrations", "skills release")

    text: Annotated[Text, words("A skill's name, or words to search for.")] = ""


class Status(Command, frozen=True):
    """Show the agents, the claims, the gates, the queue and anything that is wrong."""

    name, role, returns = "status", Role.READ, results.Overview
    examples = ("status",)


class Log(Command, frozen=True):
    """Show what has happened."""

    name, role, returns = "log", Role.READ, results.Events
    examples = ("log", "log --kind claim --task 12 --since 2h")

    kind: Kinds = ()
    task: OfTask = None
    of: OfAgent = None
    since: Annotated[Text | None, option("Only this far back, such as 2h.", "TIME")] = None
    after: Cursor = None
    limit: Annotated[int, option("How many events to show.", "N"), Meta(ge=1, le=1000)] = 50


class Watch(Command, frozen=True):
    """Follow what happens."""

    name, role, ways, waits, returns = "watch", Role.READ, LIVE, True, results.Events
    examples = ("watch", "watch --kind queue")

    kind: Kinds = ()
    task: OfTask = None
    of: OfAgent = None
    after: Cursor = None
    timeout: Patience = None


class Doctor(Command, frozen=True):
    """Find what is stale or stuck, and say how to fix it."""

    name, role, returns = "doctor", Role.READ, results.Findings
    examples = ("doctor",)


class Retry(Command, frozen=True):
    """Try again the work that Dibs gave up on."""

    name = "retry"
    examples = ("retry",)


class Help(Command, frozen=True):
    """List the commands, or explain one."""

    name, role = "help", Role.READ
    examples = ("help", "help gate add")

    command: Annotated[Texts, positional("A command's name.")] = ()


COMMANDS = {command.name: command for command in Command.__subclasses__()}
