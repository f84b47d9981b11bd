"""The `wait` command. It answers from the store, so any server can take it up again."""

from functools import partial

from bot import tasks
from bot.claims import store as claim_store
from bot.claims.model import Resource
from bot.claims.wording import ejected
from bot.commands import table
from bot.commands.call import Call, Pending, Reply, listing
from bot.commands.results import Event, Waited
from bot.gates import store, wording
from bot.queue import history
from bot.refusal import Refused
from bot.threads import store as thread_store
from bot.threads.model import Thread

_NEWS = ("gate.", "pull.", "issue.", "claim.", "queue.ejected")


async def wait(call: Call, command: table.Wait) -> Reply:
    task = call.task(command.task)
    thread, name = await call.thread(task), tasks.mention(task)
    pull = thread if thread and thread.pull else await _pull_for(call, task)
    working = pull if pull and pull.is_open else None
    watched = {task} | (working.tasks if working else set())
    gates = await store.blocking(call.db, call.repo.id, watched)
    number = pull.number if pull else None
    if not gates and not command.merged:
        return Reply(f"No gate blocks {name}.", data=Waited(task, "free", pull=number))
    closed = thread is not None and not thread.is_open
    if pull and pull.state == "merged" and (command.merged or closed):
        return Reply(f"#{number} has merged.", data=Waited(task, "merged", pull=number))
    if command.merged and pull:
        await _require_hope(call, pull)
    if closed and not working:
        raise Refused(f"{name} is closed.", "Nothing is left to wait for.")
    for gate in gates:
        if gate.state == "failed":
            raise Refused(f"{name} is still blocked.", wording.failed(gate, gate.detail))
    if call.updates:
        raise Refused(
            f"{name} is still waiting, but there is something new for you.",
            "Read it, `/dibs ack` it, and wait again.",
        )
    return Reply(
        listing(wording.listing(gates), f"{name} has yet to land."),
        data=Waited(task, "waiting", tuple(gate.result for gate in gates), number),
        pending=Pending(partial(_concerns, watched)),
    )


async def _require_hope(call: Call, pull: Thread) -> None:
    if not pull.is_open:
        raise Refused(f"#{pull.number} was closed without merging.", "Reopen it, or open another.")
    for reason in (await history.ejections(call.db, call.repo.id, [pull.number])).values():
        raise ejected(pull.number, reason)


async def _pull_for(call: Call, task: str) -> Thread | None:
    """The holder's pull request. With no holder, the one that got furthest, but no stranger's."""
    db, repository = call.db, call.repo.id
    for claim in await claim_store.on(db, repository, [Resource.of_task(task)]):
        if claim.held:
            return await thread_store.get(db, repository, claim.agent.pull or 0)
    # Only an open pull request is marked as a stranger's, so a closed fork's is taken for one.
    return await db.first(
        Thread,
        """SELECT * FROM threads WHERE repository = $1 AND pull -> 'tasks' ? $2
           AND (author = $3 OR state = 'merged' OR NOT pull @> CASE state
                WHEN 'open' THEN '{"stranger": true}' ELSE '{"fork": true}' END::jsonb)
           ORDER BY state = 'merged' DESC, state = 'open' DESC, number DESC LIMIT 1""",
        repository,
        task,
        call.login,
    )


def _concerns(watched: set[str], event: Event) -> bool:
    data = event.data
    named = [*data.get("blocks", ()), *data.get("tasks", ()), data.get("pull"), data.get("thread")]
    return event.kind.startswith(_NEWS) and (
        not watched.isdisjoint(map(str, named))
        or data.get("resource") in [Resource.of_task(task) for task in watched]
    )
