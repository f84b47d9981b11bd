"""From the words of `gate add` to the gate that they mean."""

import re

from bot import tasks
from bot.commands import table
from bot.commands.call import Call, duration
from bot.durations import describe_duration
from bot.gates import on_runs, on_threads, references
from bot.gates.model import HUMAN, ISSUE, PULL, RUN, TIMER, Aim, Condition, Reading, Terms
from bot.markdown import code, moment
from bot.people import Role
from bot.refusal import Misused, Refused
from bot.threads import store as thread_store

_LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")
_NEEDS = {
    PULL: ("a pull request", "12"),
    ISSUE: ("an issue", "12"),
    RUN: ("a workflow or a run", "Deploy"),
    TIMER: ("a duration", "30m"),
}


async def for_gate(call: Call, command: table.GateAdd) -> tuple[Aim, Terms]:
    kind, target = command.kind, (command.target or "").strip()
    timeout = None if command.timeout is None else duration(command.timeout)
    if kind == TIMER and target:
        if timeout not in (None, duration(target)):
            raise Misused("A timer takes one duration.", "Leave out `--timeout`.")
        timeout = duration(target)
    if kind == HUMAN and target:
        raise Misused("A `human` gate has no target.", "Say what it is for with `--reason`.")
    if kind != HUMAN and not (timeout if kind == TIMER else target):
        raise Misused(f"A `{kind}` gate needs {_NEEDS[kind][0]}.", _example(kind))
    by = None if command.by is None else await _resolver(call, kind, command.by)
    if not command.blocks and not call.here:
        raise Misused("No task was named.", "Say what it blocks with `--blocks TASK`.")
    blocks = dict.fromkeys([await call.open_task(task) for task in command.blocks or [None]])
    terms = Terms(tuple(blocks), call.login, command.reason, by, timeout)
    return await _aim(call, kind, target, terms), terms


async def _aim(call: Call, kind: str, target: str, terms: Terms) -> Aim:
    repo = call.repo
    if kind == HUMAN:
        who = code(terms.by) if terms.by else "a person"
        return Aim(Condition(repo.id, HUMAN), "", Reading("pending", f"{who} has to resolve it"))
    if kind == TIMER:
        assert terms.timeout
        reading = Reading("pending", f"it opens at {moment(repo.now + terms.timeout)}")
        return Aim(Condition(repo.id, TIMER), describe_duration(terms.timeout), reading)
    if kind == RUN:
        return await on_runs.find(repo, target, await _own_branch(call, terms.blocks))
    try:
        reference = references.parse(target, repo.record.full_name)
    except ValueError as error:
        raise Misused(str(error), _example(kind)) from None
    aim = await on_threads.find(repo, reference, kind, [call.login], call.bearer)
    if not reference.repository and aim.reading.state == "pending":
        await call.thread(aim.condition.key)  # A cycle is found among the threads in the store.
    return aim


async def _own_branch(call: Call, blocks: tuple[str, ...]) -> str | None:
    """The branch of the pull request that these tasks amount to, if there is just one."""
    db, repository = call.db, call.repo.id
    named = await thread_store.many(db, repository, filter(None, map(tasks.number, blocks)))
    threads = [*named.values(), *await thread_store.open_pulls_for(db, repository, blocks)]
    branches = {thread.pull.branch for thread in threads if thread.pull and not thread.pull.fork}
    return branches.pop() if len(branches) == 1 else None


async def _resolver(call: Call, kind: str, text: str) -> str:
    login = text.strip().removeprefix("@").lower()
    if kind != HUMAN:
        raise Misused("Only a `human` gate takes `--by`.", "Leave it out.")
    if not _LOGIN.fullmatch(login):
        raise Misused(f"{code(text)} is not a person's login.", "For example: `--by octocat`.")
    if await call.repo.role(login) < Role.WRITE:
        raise Refused(f"{code(login)} could never resolve it.", "Name someone with the write role.")
    return login


def _example(kind: str) -> str:
    return f"For example: `/dibs gate add {kind} {_NEEDS[kind][1]}`."
