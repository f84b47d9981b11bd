import re

from bot import tasks
from bot.claims import slot
from bot.claims import store as claim_store
from bot.commands import table
from bot.commands.call import Call, Reply
from bot.github import pulls
from bot.markdown import code, moment
from bot.people import Role
from bot.queue import candidates, pushes, stacks, store
from bot.queue.model import PRIORITIES, Ticket
from bot.refusal import Refused
from bot.repo import Repo
from bot.store.jobs import Kind
from bot.threads.model import Pull

# GitHub runs these authors' code without the repository's secrets, as it does a fork's.
_RUN_WITHOUT_SECRETS = frozenset({"dependabot[bot]"})


async def queue(call: Call, command: table.Queue) -> Reply:
    thread = await call.open_thread(call.task(command.pr), fresh=True)
    if thread is None or thread.pull is None:
        raise Refused("Only a pull request can be queued.", "Name one: `/dibs queue 12`.")
    pull, number = thread.pull, thread.number
    if candidates.is_candidate(pull.branch) and not pull.fork:
        raise Refused(f"#{number} is one of the queue's own candidates.", "Leave it to Dibs.")
    if candidates.is_candidate(pull.base):
        raise Refused(
            f"{code(pull.base)} is one of the queue's own branches.", "Choose another base."
        )
    sha = command.sha and command.sha.lower()
    if sha and not (re.fullmatch("[0-9a-f]{7,40}", sha) and pull.head.startswith(sha)):
        raise Refused(
            f"The head of #{number} is {pull.head}, not {code(sha)}.", "Read it, then name that."
        )
    standing = call.standing
    outside = pull.fork or thread.author in _RUN_WITHOUT_SECRETS
    if outside and sha != pull.head:
        standing = standing or (await pulls.standings(call.repo.github, [number])).get(number)
        _require_approval(number, pull, standing)
    if not sha and not call.bearer and call.here:
        standing = standing or (await pulls.standings(call.repo.github, [number])).get(number)
        await _require_no_outsider(call.repo, call.here.number, number, standing)
    parent, branch = await stacks.locate(call.repo, pull)
    if (await call.repo.demands(branch)).merge_queue:
        raise Refused(
            f"{code(branch)} requires GitHub's own merge queue, so Dibs cannot land on it.",
            "Use that queue, or ask an admin to take it out of the branch's rules.",
        )
    pinned = outside or bool(sha) or await call.repo.role(thread.author) < Role.WRITE

    change = await call.begin()
    await slot.require_queueable(change, thread, branch)
    old = await store.entry(change.db, change.repository, number)
    ticket = Ticket(
        number=number,
        branch=branch,
        base=pull.base,
        parent=parent,
        head=pull.head,
        pinned=pinned,
        priority=PRIORITIES.get(command.priority or "", old.priority if old else 0),
        queued_by=call.login,
        queued_at=old.queued_at if old else change.now,
        standing=standing,
    )
    if old and (old.head, old.base) == (pull.head, pull.base) and old.pinned >= pinned:
        if old.priority != ticket.priority:
            await store.set_priority(change, old, ticket.priority)
            return Reply(f"#{number} now has {command.priority} priority.")
        if not old.progress.rest:
            return Reply(f"#{number} is already queued, since {moment(old.queued_at)}.")
    if old:
        await store.remove_entry(change, old)
        change.request(Kind.QUEUE, old.branch)
    await store.add_entry(change, ticket)
    return Reply(f"Queued #{number} for {code(branch)}.", [number])


def _require_approval(number: int, pull: Pull, standing: pulls.Standing | None) -> None:
    if not (standing and standing.head == pull.head and standing.head_approved):
        raise Refused(
            f"The queue would run #{number} with this repository's secrets, "
            "which GitHub keeps from it, so someone has to vouch for its exact commit.",
            f"Approve it in a review and queue it again, or use `/dibs queue --sha {pull.head}`.",
        )


async def _require_no_outsider(
    repo: Repo, asked_on: int, number: int, standing: pulls.Standing | None
) -> None:
    if standing and (pusher := await pushes.outsider_since_asked(repo, asked_on, standing)):
        raise Refused(
            f"{code(pusher)}, which does not have the write role, has since pushed to #{number}.",
            "Read the new commits, then queue it again.",
        )


async def unqueue(call: Call, command: table.Unqueue) -> Reply:
    task = call.task(command.pr)
    change = await call.begin()
    entry = await store.entry(change.db, change.repository, tasks.number(task) or 0)
    if entry is None:
        return Reply(f"{tasks.mention(task)} is not in the queue.")
    await store.remove_entry(change, entry)
    change.log("queue.withdrawn", pull=entry.number, entry=entry.id, by=call.login)
    await claim_store.renew_work(change, [entry.number])
    change.show([entry.number])
    change.request(Kind.QUEUE, entry.branch)
    return Reply(f"Took #{entry.number} out of the queue.", [entry.number])


async def pause(call: Call, command: table.Pause) -> Reply:
    branch = await _branch(call, command.branch)
    if command.branch and branch not in await call.repo.git.remote_branches(branch):
        raise Refused(f"There is no branch {code(branch)}.", "Check its name.")
    change = await call.begin()
    because = f": {code(command.reason)}" if command.reason else ""
    await store.set_pause(change, branch, f"{code(call.login)} paused it{because}.", call.login)
    return Reply(f"Paused the queue for {code(branch)}. `/dibs resume` starts it again.")


async def resume(call: Call, command: table.Resume) -> Reply:
    branch = await _branch(call, command.branch)
    change = await call.begin()
    if not await store.pause_reason(change.db, change.repository, branch):
        return Reply(f"The queue for {code(branch)} is not paused.")
    await store.set_pause(change, branch, None, call.login)
    return Reply(f"Resumed the queue for {code(branch)}.")


async def _branch(call: Call, named: str | None) -> str:
    if not named and call.here and call.here.pull:
        return (await stacks.locate(call.repo, call.here.pull))[1]
    return named or call.repo.record.default_branch
