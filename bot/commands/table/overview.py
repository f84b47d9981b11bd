from typing import Annotated

from msgspec import Meta

from bot.commands import results
from bot.commands.declare import Command, Text, Texts, option, positional
from bot.commands.table.arguments import LIVE, Cursor, Kinds, OfAgent, OfTask, Patience
from bot.people import Role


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
    """Find what is stale, stuck or badly set up, and say how to fix it."""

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
