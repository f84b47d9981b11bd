"""Which rules an agent has yet to read or acknowledge, and what that holds up."""

from collections.abc import Collection, Sequence
from itertools import chain

from bot.briefing import library, readers
from bot.briefing.documents import Document
from bot.briefing.ground import Ground
from bot.briefing.readers import Reader
from bot.change import Change
from bot.people import Agent
from bot.store.database import Queries
from bot.threads.model import Thread

Rules = dict[Reader, list[Document]]


async def unacknowledged(db: Queries, repository: int, known: Sequence[Reader]) -> Rules:
    """The changes that bear on each."""
    return await _bearing_on(db, repository, await _changed(db, repository, known))


async def to_tell(db: Queries, repository: int, reader: Reader) -> list[Document]:
    """Those changes, and what its briefs lacked: for want of room, or as its paths are new."""
    offered = await _changed(db, repository, [reader])
    if reader.has_rules:
        offered[reader] += await db.all(
            Document,
            f"""{library.SELECT} AND current AND kind = 'rule' AND id <= $3 AND id NOT IN (
                    SELECT document FROM given WHERE repository = $1 AND agent = $2 AND settled)
                ORDER BY inherited DESC, path""",
            *(repository, reader.agent, reader.acked_to),
        )
    found = (await _bearing_on(db, repository, offered))[reader]
    return sorted(found, key=lambda rule: not rule.content.blocking)


async def _changed(db: Queries, repository: int, known: Sequence[Reader]) -> Rules:
    behind = [reader.acked_to for reader in known if reader.behind]
    changed = await library.current(db, repository, "rule", min(behind)) if behind else []
    return {
        reader: [rule for rule in changed if reader.behind and rule.id > reader.acked_to]
        for reader in known
    }


async def _bearing_on(db: Queries, repository: int, offered: Rules) -> Rules:
    """Those that apply to a reader now, and those of which it was given some version."""
    agents = [reader.agent for reader, rules in offered.items() if rules]
    if not agents:
        return offered
    rules = list(chain.from_iterable(offered.values()))
    had = await _files_given(db, repository, agents, {rule.path for rule in rules})
    scoped = any(rule.content.paths for rule in rules)
    grounds = await readers.grounds_of(db, repository, agents) if scoped else {}

    def bears_on(reader: Reader, rule: Document) -> bool:
        return (reader.agent, rule.file) in had or (
            not rule.removed
            and rule.content.applies_to(reader.role, grounds.get(reader.agent) or Ground())
        )

    return {reader: [r for r in own if bears_on(reader, r)] for reader, own in offered.items()}


async def _files_given(
    db: Queries, repository: int, agents: list[Agent], paths: set[str]
) -> set[tuple[Agent, tuple[int, str]]]:
    sql = """SELECT jsonb_build_array(agent, jsonb_build_array(source, path))
             FROM given JOIN documents ON id = document
             WHERE repository = $1 AND agent = ANY ($2) AND path = ANY ($3)"""
    return set(await db.column(tuple[Agent, tuple[int, str]], sql, repository, agents, paths))


async def owed_by(db: Queries, repository: int, agents: list[Agent]) -> list[Document]:
    owed = await unacknowledged(db, repository, await readers.many(db, repository, agents))
    return list(dict.fromkeys(chain.from_iterable(owed.values())))


async def holding_up(
    db: Queries, repository: int, pulls: Collection[Thread]
) -> dict[int, list[Document]]:
    """For each pull request. An agent that has been given no rule at all is not on old ones."""
    agents = await readers.agents_of_each(db, repository, pulls)
    known = await readers.many(db, repository, chain.from_iterable(agents.values()))
    owed = await unacknowledged(db, repository, [reader for reader in known if reader.has_rules])
    blocking = {
        reader.agent: [rule for rule in own if rule.content.blocking and not rule.removed]
        for reader, own in owed.items()
    }
    return {
        number: list(dict.fromkeys(rule for agent in own for rule in blocking.get(agent, ())))
        for number, own in agents.items()
    }


async def any_blocking(db: Queries, repository: int) -> bool:
    sql = f"{library.SELECT} AND current AND content ? 'blocking' LIMIT 1"
    return await db.value(sql, repository) is not None


async def record_given(
    change: Change, agent: Agent, rules: list[Document], *, settled: bool
) -> None:
    if new := await readers.give(change, agent, (rule.id for rule in rules), settled=settled):
        origins = [rule.public_origin for rule in rules if rule.id in new]
        pulls = await readers.pulls_of(change.db, change.repository, agent)
        change.log("rules.given", agent=agent, pulls=pulls, rules=origins)


async def record_governing(change: Change, pull: Thread) -> None:
    """As a pull request opens and as it merges: the newest versions that its agent was given."""
    db, repository = change.db, change.repository
    agents = await readers.agents_of(db, repository, pull)
    ids = [id for agent in agents for id in await readers.given(db, repository, agent)]
    sql = f"{library.SELECT} AND id = ANY ($2) ORDER BY inherited DESC, path, version"
    versions = await db.all(Document, sql, repository, ids) if ids else []
    newest = {rule.file: rule for rule in versions}
    if origins := [rule.public_origin for rule in newest.values() if not rule.removed]:
        change.log("rules.governed", pull=pull.number, agent=pull.agent, rules=origins)
