"""What an agent loads at its start. A model reads it, so only writers' words enter."""

from dataclasses import dataclass, field

from msgspec import convert

from bot import tasks
from bot.backlog import store as backlog
from bot.briefing import access, budget, decisions, directives, library, readers, rules, wording
from bot.briefing.ground import Ground
from bot.claims import asked
from bot.claims import store as claim_store
from bot.claims.paths import Territory
from bot.commands import table
from bot.commands.call import Call, Reply
from bot.commands.results import Briefing, Piece
from bot.gates import store as gate_store
from bot.markdown import fenced
from bot.people import CODING_AGENTS, Agent
from bot.threads import store as thread_store

RELEVANT_DECISIONS, RECENT_DECISIONS = 20, 5
MAX_NEARBY = 10
_CLOSING_ROOM = 330  # For the heading, and for saying what was left out.

# In the order in which they get what the others leave.
_SHARES = {
    "directives": 0.2,
    "rules": 0.5,
    "work": 0.1,
    "decisions": 0.1,
    "skills": 0.05,
    "nearby": 0.05,
}


@dataclass
class _Focus:
    """What the agent is working on. Its words only choose the decisions, and are never shown."""

    role: str
    tasks: list[str] = field(default_factory=list)
    ground: Ground = field(default_factory=Ground)
    words: list[str] = field(default_factory=list)


async def brief(call: Call, command: table.Brief) -> Reply:
    db, repository = call.db, call.repo.id
    if not await call.is_guest():
        await library.await_first_reading(call.repo)
    all_rules = await library.current(db, repository, "rule")
    all_skills = await library.current(db, repository, "skill")
    documents = await access.in_force(call, all_rules + all_skills)
    focus = await _focus(call, command)
    of_role = [d for d in documents if d.kind == "rule" and d.content.suits(focus.role)]
    applying = [rule for rule in of_role if rule.content.applies_to(focus.role, focus.ground)]
    applying.sort(key=lambda rule: (not rule.content.blocking, not rule.content.paths))
    sent = await directives.awaiting(db, repository, [call.agent]) if call.is_agent else []
    pieces = {
        "directives": [Piece(wording.sender(each), each.text) for each in sent],
        "rules": list(map(wording.rule_piece, applying)),
        "work": await _work(call, focus),
        "decisions": await _decisions(call, focus),
        "skills": [wording.skill_piece(each) for each in documents if each.kind == "skill"],
        "nearby": await _nearby(call, focus),
    }
    kept = _fitting(pieces, command.budget)

    totals = {name: len(each) for name, each in pieces.items()}
    totals["decisions"] = await decisions.count_kept(db, repository)
    totals["rules_for_other_paths"] = len(of_role) - len(applying)
    left_out = {name: n for name in totals if (n := totals[name] - len(kept.get(name, ())))}

    if call.is_agent:
        change = await call.begin()
        newest = max((rule.id for rule in all_rules), default=0)
        await readers.note_brief(change.db, repository, call.agent, focus.role, newest)
        given = [rule for rule in applying if wording.rule_piece(rule) in kept["rules"]]
        await rules.record_given(change, call.agent, given, settled=True)
    text = wording.brief(kept, left_out)
    return Reply(
        text if call.bearer else fenced(text), data=convert(kept | {"left_out": left_out}, Briefing)
    )


def _fitting(pieces: dict[str, list[Piece]], size: int) -> dict[str, list[Piece]]:
    sections = [
        budget.Section(wording.TITLES[name], share, [wording.piece(name, p) for p in pieces[name]])
        for name, share in _SHARES.items()
    ]
    chosen = zip(_SHARES, budget.fit(sections, size - _CLOSING_ROOM), strict=True)
    return {name: [pieces[name][place] for place in places] for name, places in chosen}


async def _focus(call: Call, command: table.Brief) -> _Focus:
    db, repository, agent = call.db, call.repo.id, call.agent
    known = await readers.many(db, repository, [agent])
    focus = _Focus((command.part or (known[0].role if known else "")).strip().lower())
    if command.task is not None or call.here:
        focus.tasks.append(call.task(command.task))
    if call.is_agent:
        claims = await claim_store.of_agent(db, repository, agent)
        focus.tasks += (claim.resource.name for claim in claims if claim.resource.is_task)
        focus.tasks += map(str, await readers.pulls_of(db, repository, agent))
        focus.ground = await readers.ground_of(db, repository, agent)
    focus.ground.patterns[:0] = asked.patterns(command.path)
    numbers = list(filter(None, map(tasks.number, focus.tasks)))
    focus.words += (
        each.title for each in (await thread_store.many(db, repository, numbers)).values()
    )
    for number in numbers:
        if task := await backlog.get(db, repository, number):
            focus.ground.patterns += task.paths
            focus.words.append(task.excerpt)
    return focus


async def _work(call: Call, focus: _Focus) -> list[Piece]:
    claims = await claim_store.of_agent(call.db, call.repo.id, call.agent) if call.is_agent else []
    gates = await gate_store.blocking(call.db, call.repo.id, focus.tasks)
    return [*map(wording.own_claim, claims), *map(wording.own_gate, gates)]


async def _decisions(call: Call, focus: _Focus) -> list[Piece]:
    wanted = decisions.terms(" ".join(focus.words), focus.ground.paths)
    relevant = await decisions.relevant(call.db, call.repo.id, wanted, RELEVANT_DECISIONS)
    recent = await decisions.newest(call.db, call.repo.id, ["kept"], RECENT_DECISIONS)
    return [wording.decision_piece(each) for each in dict.fromkeys(relevant + recent)]


async def _nearby(call: Call, focus: _Focus) -> list[Piece]:
    if not (paths := focus.ground.paths[:100]):
        return []
    territory = await Territory.around(call.db, call.repo.id, call.agent, paths)
    overlaps = [each for each in territory.overlaps(paths) if each.theirs]
    agents = list(dict.fromkeys(each.agent for each in overlaps))[:MAX_NEARBY]
    known = await readers.many(call.db, call.repo.id, agents)
    return [
        wording.neighbour(
            # Those bots may claim without the write role, and so name themselves without it.
            Agent(agent.login, pull=agent.pull) if agent.login in CODING_AGENTS else agent,
            next((reader.progress for reader in known if reader.agent.is_same(agent)), ""),
        )
        for agent in agents
    ]
