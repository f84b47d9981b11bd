"""Which rules an agent has yet to read or acknowledge, and what that holds up."""

from bot.briefing import library, readers
from bot.briefing.documents import Document
from bot.briefing.ground import Ground
from bot.briefing.readers import Reader
from bot.change import Change
from bot.people import Agent
from bot.store.database import Queries
from bot.threads.model import Thread


async def unacknowledged(db: Queries, repository: int, reader: Reader) -> list[Document]:
    """The changes that bear on it."""
    if not reader.behind:
        return []
    changed = await library.current(db, repository, "rule", reader.acked_to)
    return await _bearing_on(db, repository, reader, changed)


async def to_tell(db: Queries, repository: int, reader: Reader) -> list[Document]:
    """Those changes, and what its briefs lacked: for want of room, or as its paths are new."""
    found = await unacknowledged(db, repository, reader)
    if reader.has_rules:
        lacking = await db.all(
            Document,
            f"""{library.SELECT} AND current AND kind = 'rule' AND id <= $3 AND id NOT IN (
                    SELECT document FROM given WHERE repository = $1 AND agent = $2 AND settled)
                ORDER BY inherited DESC, path""",
            *(repository, reader.agent, reader.acked_to),
        )
        found += await _bearing_on(db, repository, reader, lacking)
    return sorted(found, key=lambda rule: not rule.content.blocking)


async def _bearing_on(
    db: Queries, repository: int, reader: Reader, rules: list[Document]
) -> list[Document]:
    """Those that apply to it now, and those of which it was given some version."""
    if not rules:
        return []
    had = await _files_given(db, repository, reader.agent)
    scoped = any(rule.content.paths for rule in rules)
    ground = await readers.ground_of(db, repository, reader.agent) if scoped else Ground()
    return [
        rule
        for rule in rules
        if rule.file in had or (not rule.removed and rule.content.applies_to(reader.role, ground))
    ]


async def _files_given(db: Queries, repository: int, agent: Agent) -> set[tuple[int, str]]:
    sql = """SELECT jsonb_build_array(source, path) FROM given JOIN documents ON id = document
             WHERE repository = $1 AND agent = $2"""
    return set(await db.column(tuple[int, str], sql, repository, agent))


async def owed_by(db: Queries, repository: int, agents: list[Agent]) -> list[Document]:
    known = await readers.many(db, repository, agents)
    owed = [rule for reader in known for rule in await unacknowledged(db, repository, reader)]
    return list(dict.fromkeys(owed))


async def holding_up(db: Queries, repository: int, pull: Thread) -> list[Document]:
    """An agent that has been given no rule at all is not on old ones."""
    known = await readers.many(db, repository, await readers.agents_of(db, repository, pull))
    agents = [reader.agent for reader in known if reader.behind and reader.has_rules]
    owed = await owed_by(db, repository, agents) if agents else []
    return [rule for rule in owed if rule.content.blocking and not rule.removed]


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
