"""The commands for decisions and skills."""

import asyncio

from bot.briefing import access, capture, decisions, library, readers, skills, wording
from bot.claims import asked
from bot.commands import table
from bot.commands.call import MAX_LISTED, Call, Reply, listing
from bot.commands.results import Decision, Decisions, DecisionState, Skill, Skills
from bot.markdown import code, fenced
from bot.refusal import Misused, Refused


async def note(call: Call, command: table.Note) -> Reply:
    if not (text := " ".join(command.text.split())):
        raise Misused("A note needs a text.", "For example: `/dibs note Money is in cents`.")
    paths = asked.patterns(command.path)
    change = await call.begin()
    await capture.require_standing(change, call.source)
    old = None if command.supersedes is None else await _find(call, command.supersedes)
    paths = paths or tuple((await readers.ground_of(call.db, call.repo.id, call.agent)).paths)
    link = capture.link(call.repo, call.here, call.source) if call.here else None
    wanted = Decision(0, "kept", text, call.agent, change.now, link, paths[: decisions.MAX_PATHS])
    new = await decisions.add(change, wanted, call.source)
    if old and old.id != new.id and old.superseded_by != new.id:
        _require(old, "kept", "candidate")
        await decisions.move(change, old, "superseded", call.login, heir=new.id)
    replaced = f" It supersedes decision {old.id}." if old and old.id != new.id else ""
    return Reply(f"Kept as decision {new.id}.{replaced}", data=Decisions((new,)))


async def promote(call: Call, command: table.Promote) -> Reply:
    return await _move(call, command.id, "kept", "candidate")


async def withdraw(call: Call, command: table.Withdraw) -> Reply:
    return await _move(call, command.id, "withdrawn", "kept", "candidate")


async def _move(call: Call, id: int, state: DecisionState, *origins: DecisionState) -> Reply:
    change = await call.begin()
    decision = await _find(call, id)
    if decision.state != state:
        _require(decision, *origins)
        decision = await decisions.move(change, decision, state, call.login)
    return Reply(f"Decision {id} is {state}.", data=Decisions((decision,)))


async def _find(call: Call, id: int) -> Decision:
    decision = await decisions.get(call.db, call.repo.id, id)
    if decision is None:
        raise Refused(f"There is no decision {id}.", "`/dibs decisions` lists them.")
    return decision


def _require(decision: Decision, *states: DecisionState) -> None:
    if decision.state not in states:
        raise Refused(f"Decision {decision.id} is {decision.state}.", "Make a new `/dibs note`.")


async def list_decisions(call: Call, command: table.ListDecisions) -> Reply:
    db, repository = call.db, call.repo.id
    if command.text or command.path:
        if command.state not in (None, "kept"):
            raise Misused(
                "Only kept decisions can be searched.", "Leave out `--state`, or the search."
            )
        wanted = decisions.terms(command.text, asked.patterns(command.path))
        found = await decisions.relevant(db, repository, wanted, MAX_LISTED)
    else:
        states: list[DecisionState] = [command.state] if command.state else ["kept", "candidate"]
        found = await decisions.newest(db, repository, states, MAX_LISTED)
    lines = [f"- {wording.decision(each)}" for each in found]
    return Reply(listing(lines, "There is no such decision."), data=Decisions(tuple(found)))


async def list_skills(call: Call, command: table.ListSkills) -> Reply:
    everything = await access.in_force(call, await library.current(call.db, call.repo.id, "skill"))
    query = command.text.strip()
    named = [each for each in everything if each.content.name.lower() == query.lower()]
    if query and named:
        own = named[-1]  # The repository's, if the owner has one of that name too.
        text = f"{code(own.content.name)}, from {code(own.origin)}:\n\n{fenced(own.content.text)}"
        shown = Skill(own.content.name, own.content.description, own.origin, own.content.text)
        return Reply(text, data=Skills((shown,)))
    found = await asyncio.to_thread(skills.search, everything, query) if query else everything
    compared = 0 if query else skills.NOTES_COMPARED
    notes = await decisions.newest(call.db, call.repo.id, ["kept"], compared)
    offered = skills.candidates(notes, everything)
    listed = tuple(Skill(d.content.name, d.content.description, d.origin) for d in found)
    return Reply(wording.skills(listed, offered), data=Skills(listed, tuple(offered)))
