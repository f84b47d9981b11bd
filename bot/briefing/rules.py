"""Which changes to the rules an agent has yet to acknowledge, and what that holds up."""

from bot.briefing import library, readers
from bot.briefing.documents import Document
from bot.briefing.readers import Reader
from bot.change import Change
from bot.people import Agent
from bot.store.database import Queries
from bot.threads.model import Thread


async def unacknowledged(db: Queries, repository: int, reader: Reader) -> list[Document]:
    """Those that apply to it now, and those of which it was given an earlier version."""
    changed = (
        await library.current(db, repository, "rule", reader.acked_to) if reader.behind else []
    )
    if not changed:
        return []
    had = {(rule.source, rule.path) for rule in await given(db, repository, reader.agent)}
    paths = await readers.paths_of(db, repository, reader.agent)
    return [
        rule
        for rule in changed
        if (rule.source, rule.path) in had
        or (not rule.removed and rule.content.applies_to(reader.role, paths))
    ]


async def given(db: Queries, repository: int, agent: Agent) -> list[Document]:
    ids = await readers.given(db, repository, agent)
    sql = f"{library.SELECT} AND id = ANY ($2) ORDER BY inherited DESC, path, version"
    return await db.all(Document, sql, repository, ids) if ids else []


async def owed_by(
    db: Queries, repository: int, agents: list[Agent]
) -> list[tuple[Reader, Document]]:
    return [
        (reader, rule)
        for reader in await readers.many(db, repository, agents)
        for rule in await unacknowledged(db, repository, reader)
    ]


async def holding_up(db: Queries, repository: int, pull: Thread) -> list[Document]:
    owed = await owed_by(db, repository, await readers.agents_of(db, repository, pull))
    return [rule for reader, rule in owed if reader.briefed and rule.content.blocking and rule.blob]


async def any_blocking(db: Queries, repository: int) -> bool:
    sql = f"{library.SELECT} AND current AND content ? 'blocking' LIMIT 1"
    return await db.value(sql, repository) is not None


async def record_given(change: Change, agent: Agent, rules: list[Document]) -> None:
    db, repository = change.db, change.repository
    new = await readers.give(db, repository, agent, (rule.id for rule in rules), change.now)
    if new:
        origins = [rule.public_origin for rule in rules if rule.id in new]
        pulls = await readers.pulls_of(db, repository, agent)
        change.log("rules.given", agent=agent, pulls=pulls, rules=origins)


async def record_governing(change: Change, pull: Thread) -> None:
    """As a pull request opens and as it merges: the newest versions that its agent was given."""
    agents = await readers.agents_of(change.db, change.repository, pull)
    newest = {
        (rule.source, rule.path): rule
        for agent in agents
        for rule in await given(change.db, change.repository, agent)
    }
    if origins := [rule.public_origin for rule in newest.values() if not rule.removed]:
        change.log("rules.governed", pull=pull.number, agent=pull.agent, rules=origins)
