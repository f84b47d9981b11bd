from typing import Annotated

from bot.commands.declare import Command, Text, option
from bot.commands.table.arguments import Base, Priority, PullRequest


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
