"""Heartbeats, directives and acknowledgements."""

from bot.briefing import access, capture, directives, readers, rules, updates, wording
from bot.briefing.documents import Document
from bot.commands import table
from bot.commands.call import Call, Reply, listing
from bot.commands.results import Acknowledged, Directives
from bot.people import Agent
from bot.queue import hints
from bot.refusal import Misused, Refused


async def heartbeat(call: Call, command: table.Heartbeat) -> Reply:
    """Like any call, it has renewed the leases and fetched the updates by now."""
    call.require_name()
    change = await call.begin()
    if command.text:
        await readers.enrol(change.db, change.repository, call.agent)
        await readers.note_progress(change.db, change.repository, call.agent, command.text)
    change.log("agent.heartbeat", agent=call.agent, text=command.text)
    return Reply(wording.heard(len(call.updates)), _here(call))


async def direct(call: Call, command: table.Direct) -> Reply:
    if command.to is None:
        sent = await directives.latest(call.db, call.repo.id)
        lines = [f"- {wording.directive(each)}" for each in sent]
        return Reply(listing(lines, "No directive has been sent."), data=Directives(tuple(sent)))
    if not command.text.strip():
        raise Misused("A directive needs a text.", "For example: `/dibs direct all Rebase now`.")
    change = await call.begin()
    await capture.require_standing(change, call.source)
    named = command.to.rstrip(",:")
    to = await directives.audience(change, named, call.agent)
    one = await directives.send(change, named, to, command.text, call.agent, call.source)
    return Reply(wording.directive(one), data=Directives((one,)))


async def ack(call: Call, command: table.Ack) -> Reply:
    """Its answer repeats all that it acknowledges, in case some came after the last reply."""
    agents = await _acknowledgers(call, command)
    is_own = any(call.agent.is_same(agent) for agent in agents)
    owed = await rules.owed_by(call.db, call.repo.id, agents)
    readable = await access.readable(call, owed + (await _lacking(call, owed) if is_own else []))
    seen = list(dict.fromkeys(owed + readable))
    change = await call.begin()
    if await rules.owed_by(change.db, change.repository, agents) != owed:
        raise Refused("A rule has just changed again.", "Read it, then `/dibs ack` again.")
    sent = await directives.awaiting(change.db, change.repository, agents)
    for agent in agents:
        await readers.acknowledge(change.db, change.repository, agent)
        await directives.mark(change, agent, [d.id for d in sent], acked=True, by=call.login)
        pulls = await readers.pulls_of(change.db, change.repository, agent)
        if seen:
            origins = [rule.public_origin for rule in seen]
            change.log("rules.acknowledged", agent=agent, by=call.login, pulls=pulls, rules=origins)
        change.show(pulls)
    if is_own:
        await rules.record_given(change, call.agent, readable, settled=True)
        call.updates.clear()
    await hints.wake(change)
    acknowledged = updates.of(sent, readable)
    text = wording.acknowledged(len(sent), len(seen))
    return Reply(text, _here(call), Acknowledged(tuple(acknowledged)))


async def _acknowledgers(call: Call, command: table.Ack) -> list[Agent]:
    """The caller. Any writer may stand in for a pull request's agent."""
    if command.pull is None and not (call.here and call.here.pull and not command.agent):
        call.require_name()
        return [call.agent]
    thread = await call.open_thread(call.task(command.pull))
    if not (thread and thread.pull):
        raise Refused("Only a pull request can be acknowledged for.", "Name one, or leave it out.")
    return await readers.agents_of(call.db, call.repo.id, thread)


async def _lacking(call: Call, owed: list[Document]) -> list[Document]:
    """The caller's other updates. A comment's answer would not show them, so they stay."""
    known = await readers.many(call.db, call.repo.id, [call.agent]) if call.bearer else []
    told = await rules.to_tell(call.db, call.repo.id, known[0]) if known else []
    return [rule for rule in told if rule not in owed]


def _here(call: Call) -> list[int]:
    """An answer that needs no comment of its own."""
    return [call.here.number] if call.here else []
