"""Renewing, releasing and listing claims."""

from msgspec.structs import replace

from bot import tasks
from bot.change import Change
from bot.claims import asked, ledger, news, store, wording
from bot.claims.model import Claim, Resource
from bot.commands import table
from bot.commands.call import Call, Reply, listing_of
from bot.commands.results import Leases
from bot.refusal import Refused


async def renew(call: Call, command: table.Renew) -> Reply:
    terms = asked.terms(command.ttl)
    change = await call.begin()
    claims = [c for c in await _meant(call, change, table.Release(command.task)) if c.held]
    if command.task is not None and not claims:
        raise Refused(f"Nobody holds {tasks.mention(call.task(command.task))}.", "Claim it.")
    if others := [claim for claim in claims if not _speaks_for(call, claim)]:
        raise wording.not_yours_to_renew(others[0])
    renewed = [
        await ledger.amend(change, claim, terms) for claim in claims if not claim.uncollected
    ]
    return Reply(wording.renewed(renewed), data=_leases(renewed))


async def release(call: Call, command: table.Release) -> Reply:
    # Removing a label ends anyone's claim, which a coding agent's own pull request does not allow.
    force = command.force or (call.by_label and await call.may_write())
    change = await call.begin()
    if command.path:
        return await _release_paths(call, change, asked.patterns(command.path), force)
    claims = await _meant(call, change, command)
    return await give_back(call, claims, force=force)


async def give_back(call: Call, claims: list[Claim], *, force: bool) -> Reply:
    if not claims:
        return Reply("There is no claim to release.", data=_leases([]))
    change = await call.begin()
    others = [claim for claim in claims if not _speaks_for(call, claim)]
    if others and not force:
        raise wording.not_yours(others[0])
    await ledger.end(change, claims, "forced" if others else "released", by=call.login)
    for claim in others:
        await _tell(change, claim, call)
    shown_on = [number for claim in claims for number in claim.shown_on]
    return Reply(wording.released(claims), shown_on, _leases(claims))


async def list_claims(call: Call, command: table.Claims) -> Reply:
    claims = await store.everything(call.db, call.repo.id)
    return Reply(listing_of(claims, wording.listing, "Nothing is claimed."), data=_leases(claims))


async def _tell(change: Change, claim: Claim, forcer: Call) -> None:
    told = wording.taken_away(claim, forcer.login)
    if claim.shown_on:
        change.say(claim.shown_on[0], told)
    if claim.agent.name or claim.lent_by:
        await news.leave(change, claim, told)


def _leases(claims: list[Claim]) -> Leases:
    return Leases(tuple(claim.lease for claim in claims))


def _speaks_for(call: Call, claim: Claim) -> bool:
    """A comment with no name speaks for its whole login. Any other call speaks for one agent."""
    whole_login = not (call.agent.name or call.bearer)
    names = (claim.agent.name, claim.lent_by)
    return claim.agent.login == call.login and (whole_login or call.agent.name in names)


async def _release_paths(
    call: Call, change: Change, patterns: tuple[str, ...], force: bool
) -> Reply:
    given_back = []
    for claim in await store.with_paths(change.db, change.repository):
        kept = tuple(pattern for pattern in claim.paths if pattern not in patterns)
        own = _speaks_for(call, claim)
        if kept == claim.paths or not (own or force):
            continue
        part = replace(claim, paths=tuple(p for p in claim.paths if p in patterns))
        given_back.append(part)
        if not own:
            await _tell(change, replace(part, resource=Resource.of_paths(part.agent, ())), call)
        if kept or claim.resource.kind != "paths":
            await store.update(change, narrowed := replace(claim, paths=kept))
            ledger.record(change, "claim.amended", narrowed, by=call.login)
        else:
            await ledger.end(change, [claim], "released" if own else "forced", by=call.login)
    return Reply(wording.paths_released(given_back), data=_leases(given_back))


async def _meant(call: Call, change: Change, command: table.Release) -> list[Claim]:
    """The claims that a release is about."""
    db, repository = change.db, change.repository
    if call.by_label:  # A label withdraws only what it stood for.
        name = None if command.component is None else Resource.named(command.component)
        shown = _one_each(call, await store.around(db, repository, call.this_thread().number))
        return [c for c in shown if (c.resource == name if name else c.resource.is_task)]
    if command.task is None and command.component is None and command.branch is None:
        if call.here is None:
            call.require_name()
            return await store.of_agent(db, repository, call.agent)
        shown = _one_each(call, await store.around(db, repository, call.here.number))
        own = [claim for claim in shown if _speaks_for(call, claim)]
        return own if own and not command.force else shown
    claims = []
    if command.component is not None:
        claims += await store.on(db, repository, [asked.named(command.component)])
    if command.branch is not None:
        claims += await store.on_branch(db, repository, asked.branch(command.branch))
    if command.task is not None:
        task = call.task(command.task)
        if number := tasks.number(task):  # A pull request stands for its tasks.
            around = await store.around(db, repository, number)
            if for_pull := [c for c in around if c.agent.pull == number and c.resource.is_task]:
                return _one_each(call, claims) + for_pull
        claims += await store.on(db, repository, [Resource.of_task(task)])
    return _one_each(call, claims, force=command.force)


def _one_each(call: Call, claims: list[Claim], *, force: bool = False) -> list[Claim]:
    """For each resource, the caller's place in line if it has one, or else the holder's claim."""
    here = call.here.number if call.here and call.here.pull else None
    held = {claim.resource: claim for claim in claims if claim.held}
    places = {
        claim.resource: claim
        for claim in claims
        if not force and (claim.belongs_to(call.agent) or (here and claim.thread == here))
    }
    return list((held | places).values())
