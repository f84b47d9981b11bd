from typing import Annotated

from msgspec import Meta, field

from bot.commands import results
from bot.commands.declare import Command, Number, Text, option, positional, words
from bot.commands.table.arguments import AgentRole, DecisionId, Paths, Task
from bot.people import Role


class Brief(Command, frozen=True):
    """Get the rules, decisions, skills and neighbours that bear on your work."""

    name, role, job, returns = "brief", Role.READ, "briefing", results.Briefing
    on_own_pull = True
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
