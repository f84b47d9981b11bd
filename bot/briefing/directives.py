"""Messages to agents, which repeat until each has acknowledged them."""

from collections.abc import Iterable
from datetime import timedelta

from bot import tasks
from bot.briefing import readers
from bot.change import Change
from bot.claims import presence
from bot.claims import store as claim_store
from bot.claims.news import addressee
from bot.commands.results import Directive
from bot.markdown import code, series
from bot.people import Agent
from bot.refusal import Refused
from bot.store.database import Queries
from bot.threads import store as thread_store

RUNNING_FOR = timedelta(days=1)  # After its last call, unless it still holds something.
EVERYONE = ("all", "everyone")
LISTED = 20

_SELECT = """
    SELECT directives.*,
        coalesce(jsonb_agg(agent ORDER BY agent) FILTER (WHERE NOT read), '[]') AS unread,
        coalesce(jsonb_agg(agent ORDER BY agent) FILTER (WHERE read AND NOT acked), '[]') AS read,
        coalesce(jsonb_agg(agent ORDER BY agent) FILTER (WHERE acked), '[]') AS acknowledged
    FROM directives JOIN receipts ON (receipts.repository, directive) = (directives.repository, id)
    WHERE directives.repository = $1 AND {} GROUP BY directives.repository, id ORDER BY id"""


async def audience(change: Change, named: str, sender: Agent) -> list[Agent]:
    """`all`, `role:NAME`, `LOGIN/NAME`, `#PULL`, or a bare name or role."""
    running = await _running(change)
    if named.lower() in EVERYONE:
        found = [agent for agent in running if agent != addressee(sender)]
    elif by_name := await _by_name(change, named.removeprefix("@"), running):
        found = by_name
    else:
        role = named.lower().removeprefix("role:")
        known = await readers.many(change.db, change.repository, running)
        found = [reader.agent for reader in known if role and reader.role == role]
    if not found:
        raise Refused(f"No running agent answers to {code(named)}.", "`/dibs status` lists them.")
    return found


async def _by_name(change: Change, name: str, running: list[Agent]) -> list[Agent]:
    found = [a for a in running if a.name and name in (a.name, f"{a.login}/{a.name}")]
    if len(found) > 1:
        each = series(code(f"{agent.login}/{agent.name}") for agent in found)
        raise Refused(f"Several agents are called {code(name)}.", f"Say which of {each}.")
    return found or await _of_pull(change, name.removeprefix("#"))


async def _of_pull(change: Change, digits: str) -> list[Agent]:
    number = tasks.number(digits) if len(digits) < 10 else None
    thread = await thread_store.get(change.db, change.repository, number) if number else None
    if not (thread and thread.is_open and thread.pull) or thread.pull.stranger:
        return []
    return await readers.agents_of(change.db, change.repository, thread)


async def _running(change: Change) -> list[Agent]:
    db, repository = change.db, change.repository
    calling = await presence.agents(db, repository, change.now - RUNNING_FOR)
    holding = [claim.agent for claim in await claim_store.everything(db, repository)]
    with_pulls = [
        thread.agent
        for thread in await thread_store.with_files(db, repository)
        if thread.pull and thread.pull.agent_name and not thread.pull.stranger
    ]
    everyone = (*(each.agent for each in calling), *holding, *with_pulls)
    return list(dict.fromkeys(addressee(a) for a in everyone if a.name or a.pull))


async def send(
    change: Change, named: str, to: list[Agent], text: str, author: Agent, source: str | None
) -> Directive:
    """A repeated call makes no second while all have the first. A comment counts once anyway."""
    db, repository = change.db, change.repository
    for awaited in [] if source else await awaiting(db, repository, to[:1]):
        if (awaited.text, awaited.author) == (text, author):
            earlier = await _get(change, awaited.id)
            if {*earlier.unread, *earlier.read}.issuperset(to):
                return earlier
    id = await db.value(
        """WITH new AS (
               INSERT INTO directives SELECT $1, coalesce(max(id), 0) + 1, $2, $3, $4, $5, $6
               FROM directives WHERE repository = $1 RETURNING id)
           INSERT INTO receipts (repository, directive, agent)
           SELECT $1, id, unnest($7::jsonb[]) FROM new RETURNING directive""",
        *(repository, named, text, author, source, change.now, to),
    )
    change.log("directive.sent", directive=id, to=named, text=text, agent=author, by=author.login)
    await _show(change, to)
    return await _get(change, id)


async def _get(change: Change, id: int) -> Directive:
    [sent] = await change.db.all(Directive, _SELECT.format("id = $2"), change.repository, id)
    return sent


async def outstanding(db: Queries, repository: int) -> list[Directive]:
    """The latest few, since an agent that has gone never acknowledges."""
    waited_for = """id IN (SELECT DISTINCT directive FROM receipts
                           WHERE repository = $1 AND NOT acked ORDER BY 1 DESC LIMIT $2)"""
    return await db.all(Directive, _SELECT.format(waited_for), repository, LISTED)


async def latest(db: Queries, repository: int) -> list[Directive]:
    recent = "id > (SELECT max(id) FROM directives WHERE repository = $1) - $2"
    return await db.all(Directive, _SELECT.format(recent), repository, LISTED)


async def awaiting(db: Queries, repository: int, agents: Iterable[Agent]) -> list[Directive]:
    """With these agents' receipts alone."""
    own = "agent = ANY ($2) AND NOT acked"
    return await db.all(Directive, _SELECT.format(own), repository, list(map(addressee, agents)))


async def mark(change: Change, agent: Agent, ids: Iterable[int], *, acked: bool, by: str) -> None:
    marked = await change.db.column(
        int,
        """UPDATE receipts SET read = true, acked = $4
           WHERE (repository, agent) = ($1, $2) AND directive = ANY ($3)
           AND NOT acked AND ($4 OR NOT read) RETURNING directive""",
        *(change.repository, addressee(agent), list(ids), acked),
    )
    for id in sorted(marked):
        kind = "directive.acknowledged" if acked else "directive.read"
        change.log(kind, directive=id, agent=agent, by=by)


async def withdraw_from(change: Change, source: str) -> None:
    unsent = await change.db.column(
        Agent,
        """DELETE FROM receipts WHERE repository = $1 AND NOT acked AND directive IN (
               SELECT id FROM directives WHERE repository = $1 AND source = $2)
           RETURNING agent""",
        change.repository,
        source,
    )
    if unsent:
        change.log("directive.withdrawn", source=source)
        await _show(change, unsent)


async def _show(change: Change, agents: Iterable[Agent]) -> None:
    change.show(await readers.pulls_of(change.db, change.repository, *agents))
