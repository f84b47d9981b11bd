"""The `next` command."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace

from bot import tasks
from bot.backlog import choice, store, trust, unfinished, wording
from bot.backlog.lookout import Lookout
from bot.backlog.store import Wish
from bot.claims import asked, branches, taking, workload
from bot.claims.model import Claim
from bot.claims.wording import ejected
from bot.commands import table
from bot.commands.call import Call, Pending, Reply
from bot.commands.results import Claimed
from bot.people import Agent

PATIENCE_SECONDS = 15  # For GitHub. A large backlog takes longer to adopt.


async def next_task(call: Call, command: table.Next) -> Reply:
    if not command.dry_run:
        call.require_name()
    asked.terms(command.ttl)  # A mistake is refused even when there is nothing to claim.
    agent = Agent(call.agent.login, call.agent.name)  # New work is no pull request's.
    wish = await _wish(call, command)

    def attempt() -> Call:
        """Each has its own transaction, so that no lock is held while GitHub is read."""
        return Call(call.repo, call.login, agent, bearer=call.bearer)

    async with attempt() as first:
        if reply := await _resume(first, command, wish):
            return reply
    lookout = await Lookout.of(call.repo)
    deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
    with lookout.serving(agent, wish), suppress(TimeoutError):
        while True:
            async with asyncio.timeout_at(deadline):
                read = await lookout.read(call.repo)
            async with attempt() as locked:
                await locked.begin()
                reply = await _resume(locked, command, wish)
                if reply := reply or await _choose(locked, command, wish, read):
                    return reply
    return Reply(wording.STILL_READING, data=Claimed("waiting"), pending=Pending(lambda _: False))


async def _wish(call: Call, command: table.Next) -> Wish:
    labels, without = (
        tuple(label.strip().lower() for label in given if label.strip())
        for given in (command.label, command.without)
    )
    return Wish(
        trusted=tuple(await trust.trusted_logins(call.repo)),
        trusted_only=call.repo.config.claims.trusted_tasks_only,
        login=call.agent.login.lower(),
        labels=labels,
        without=without,
    )


async def _resume(call: Call, command: table.Next, wish: Wish) -> Reply | None:
    """What the agent has to do before any new task."""
    if call.bearer and not call.agent.name:
        return None
    if ejection := await unfinished.ejection(call.db, call.repo.id, call.agent):
        thread, pull, reason = ejection
        data = Claimed("ejected", thread.work[0], pull.branch, pull.base, thread.number)
        return Reply(f"Your {ejected(thread.number, reason)}", data=data)
    if await unfinished.task(call.db, call.repo.id, call.agent):
        await call.begin()  # It may have ended meanwhile.
        if held := await unfinished.task(call.db, call.repo.id, call.agent):
            return await _hand_over(call, command, wish, held.resource.name, held)
    await workload.require_free_hands(call.db, call.repo, call.agent, None)
    return None


async def _choose(call: Call, command: table.Next, wish: Wish, read: set[int]) -> Reply | None:
    """None if the best task has yet to be read."""
    best = await choice.best(call.db, call.repo, call.agent, wish)
    if not best:
        counts = await store.obstacles(call.db, call.repo.id, wish)
        return Reply(wording.nothing_ready(counts), data=Claimed("nothing_ready"))
    return await _hand_over(call, command, wish, str(best[0])) if best[0] in read else None


async def _hand_over(
    call: Call, command: table.Next, wish: Wish, task: str, held: Claim | None = None
) -> Reply:
    title = await store.trusted_title(call.db, call.repo.id, wish, tasks.number(task))
    if command.dry_run:
        data = Claimed("offered", task, base=call.repo.record.default_branch)
        if held:
            data = replace(data, outcome="already_yours", branch=held.branch, claims=(held.lease,))
        return Reply(wording.offered(task, title), data=data)
    branch = command.branch
    if command.new_branch and not (branch or (held and held.branch)):
        # Named here, since `claim` would put even a stranger's title in it.
        branch = await branches.allocate(await call.begin(), call.agent, task, title)
    reply = await taking.claim(call, table.Claim(task=task, ttl=command.ttl, branch=branch))
    return Reply(f"{wording.task(task, title)} {reply.text}", data=reply.data)
