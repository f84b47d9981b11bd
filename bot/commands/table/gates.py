from typing import Annotated, Literal

from bot.commands import results
from bot.commands.declare import Command, Number, Text, Texts, option, positional
from bot.commands.table.arguments import LIVE, Patience, Task
from bot.people import Role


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
