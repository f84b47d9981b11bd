from typing import Annotated

from bot.commands import results
from bot.commands.declare import Command, Text, positional, words
from bot.commands.table.arguments import Paths, PullRequest
from bot.people import Role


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
