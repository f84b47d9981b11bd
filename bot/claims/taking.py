"""The `claim` command, which `next` and `slot acquire` end in too."""

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from bot.change import Change
from bot.claims import asked, branches, ledger, store, wording, workload
from bot.claims.model import Claim, Resource, Ruling, Terms
from bot.claims.paths import Territory
from bot.commands import table
from bot.commands.call import Call, Pending, Reply
from bot.commands.results import Claimed, PathOverlap
from bot.people import Agent
from bot.refusal import Refused
from bot.repo import Repo
from bot.store import jobs
from bot.store.jobs import Kind
from bot.threads import store as thread_store


async def claim(call: Call, command: table.Claim) -> Reply:
    call.require_name()
    wanted, title = await asked.for_claim(call, command)
    change = await call.begin()
    for resource in wanted:
        if resource.is_task:
            await _require_ready(call, change, resource)
            if command.new_branch and not command.branch:
                branch = await _own_branch(call, change, resource, title)
                wanted[resource] = replace(wanted[resource], branch=branch)
            break
    return await take_all(call, wanted, wait=command.wait, strict=command.strict)


async def take_all(
    call: Call, wanted: Mapping[Resource, Terms], *, wait: bool, strict: bool = False
) -> Reply:
    """All of them or none. Only a single resource can be waited for, so no two agents deadlock."""
    change = await call.begin()
    overlaps = await _overlaps(call, wanted)
    here = call.here.number if call.here else None
    held, answers, granted = [], [], False
    for resource, terms in wanted.items():
        # A task that is a thread shows the claim itself. Anything else shows where it was asked.
        thread = call.agent.pull or (None if resource.is_task else here)
        await _require_free_branch(call, resource, terms)
        ruling, holder = await ledger.take(change, resource, call.agent, thread, terms)
        if ruling is Ruling.HELD_BY_ANOTHER:
            if wait and len(wanted) > 1:
                raise wording.one_line_at_a_time(holder)
            if wait:
                return await _wait_in_line(call, holder, call.agent.pull or here, terms)
            raise wording.taken(holder)
        if ruling is Ruling.ALREADY_YOURS and call.by_label and here not in holder.shown_on:
            raise wording.shown_elsewhere(holder)
        if terms.branch:
            task = resource.name if resource.is_task else None
            await branches.remember(change, branches.Branch(terms.branch, call.agent, task))
        is_new = ruling is not Ruling.ALREADY_YOURS
        granted |= is_new
        held.append(holder)
        answers.append(wording.granted(holder) if is_new else wording.already_yours(holder))
    if strict and (barring := [overlap for overlap in overlaps if overlap.theirs]):
        raise wording.overlapping(barring)
    return Reply(
        "\n\n".join([" ".join(answers), *map(wording.overlap, overlaps[:10])]),
        [number for claim in held for number in claim.shown_on if granted and not overlaps],
        Claimed(
            "granted" if granted else "already_yours",
            task=next((claim.resource.name for claim in held if claim.resource.is_task), None),
            branch=next((claim.branch for claim in held if claim.branch), None),
            base=call.repo.record.default_branch,
            pull=held[0].agent.pull,
            claims=tuple(claim.lease for claim in held),
            overlaps=tuple(overlaps),
        ),
    )


async def _require_ready(call: Call, change: Change, task: Resource) -> None:
    thread = await thread_store.get(change.db, change.repository, task.thread or 0)
    if thread and not thread.is_open:
        raise Refused(f"#{thread.number} is {thread.state}.", "Pick other work.")
    if task.name in await jobs.unfinished(change.db, change.repository, Kind.CLOSE_OUT):
        raise wording.done(task)
    own = await store.of_agent(change.db, change.repository, call.agent)
    if all(claim.resource != task for claim in own):
        await workload.require_free_hands(change.db, call.repo, call.agent, task.name)


async def _own_branch(call: Call, change: Change, task: Resource, title: str) -> str:
    for claim in await store.on(change.db, change.repository, [task]):
        if claim.branch and claim.belongs_to(call.agent):
            return claim.branch
    return await branches.allocate(change, call.agent, task.name, title)


async def _require_free_branch(call: Call, resource: Resource, terms: Terms) -> None:
    for other in await store.on_branch(call.db, call.repo.id, terms.branch) if terms.branch else ():
        if other.resource != resource or not other.belongs_to(call.agent):
            raise wording.branch_taken(other)


async def _overlaps(call: Call, wanted: Mapping[Resource, Terms]) -> list[PathOverlap]:
    patterns = [pattern for terms in wanted.values() for pattern in terms.paths]
    if not patterns:
        return []
    territory = await Territory.around(call.db, call.repo.id, call.agent, patterns)
    return list(territory.overlaps(patterns))


async def _wait_in_line(call: Call, holder: Claim, thread: int | None, terms: Terms) -> Reply:
    change, resource = await call.begin(), holder.resource
    # The branch is settled when the claim is collected.
    waiter, _ = await ledger.join_line(
        change, holder, call.agent, thread, replace(terms, branch=None)
    )
    line = await store.on(change.db, change.repository, [resource])
    place = [claim.id for claim in line].index(waiter.id)
    return Reply(
        wording.in_line(holder, place),
        data=Claimed("waiting", claims=(holder.lease, waiter.lease)),
        pending=Pending(
            lambda event: (
                event.data.get("resource") == resource
                and event.data["agent"]["name"] == call.agent.name
            ),
            partial(_leave_line, call.repo, resource, call.agent),
        ),
    )


async def _leave_line(repo: Repo, resource: Resource, agent: Agent) -> None:
    async with repo.change() as change:
        line = await store.on(change.db, repo.id, [resource])
        own = [c for c in line if c.agent == agent and (c.uncollected or not c.held)]
        await ledger.end(change, own, "gave_up")
