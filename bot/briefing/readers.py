"""What each agent has been given, and what it has acknowledged."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from bot.briefing.ground import Ground
from bot.change import Change
from bot.claims import store as claim_store
from bot.claims.news import addressee
from bot.people import Agent
from bot.store.database import Queries
from bot.threads.model import Thread

_NEWEST = """(SELECT coalesce(max(id), 0) FROM shelves JOIN documents USING (source)
              WHERE repository = $1 AND current)"""
_ASKED = "unnest($2::jsonb[]) WITH ORDINALITY AS asked (it, place)"
_ITS_CLAIMS = """FROM claims WHERE repository = $1 AND agent ->> 'login' = it ->> 'login'
    AND coalesce(lent_by, agent ->> 'name') = it ->> 'name'
    AND (it ->> 'name' <> '' OR agent = it)"""
# With a name, those that bear it or have borrowed its claims. With none, the one that it is.
_ITS_PULLS = f"""
    SELECT number FROM threads WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL
        AND author = it ->> 'login' AND pull ->> 'agent_name' = nullif(it ->> 'name', '')
    UNION SELECT (agent ->> 'pull')::integer {_ITS_CLAIMS} AND agent ->> 'pull' IS NOT NULL
    UNION SELECT (it ->> 'pull')::integer WHERE it ->> 'name' = '' AND it ->> 'pull' IS NOT NULL"""


class Reader(Struct, frozen=True):
    agent: Agent
    role: str
    acked_to: int
    progress: str
    behind: bool  # Some rule or skill is newer than `acked_to`.
    has_rules: bool  # It has had a brief, or some rule as an update.


async def many(db: Queries, repository: int, agents: Iterable[Agent] | None = None) -> list[Reader]:
    which = "" if agents is None else "AND agent = ANY ($2)"
    return await db.all(
        Reader,
        f"""SELECT *, acked_to < {_NEWEST} AS behind, briefed OR EXISTS (
                SELECT FROM given WHERE repository = $1 AND agent = readers.agent) AS has_rules
            FROM readers WHERE repository = $1 {which}""",
        repository,
        *([] if agents is None else [list(map(addressee, agents))]),
    )


async def enrol(db: Queries, repository: int, agent: Agent) -> Reader:
    """A newcomer is told of changes from now on."""
    while not (found := await many(db, repository, [agent])):
        await db.run(
            f"""INSERT INTO readers (repository, agent, acked_to) VALUES ($1, $2, {_NEWEST})
                ON CONFLICT DO NOTHING""",
            repository,
            addressee(agent),
        )
    return found[0]


async def note_brief(db: Queries, repository: int, agent: Agent, role: str, newest: int) -> None:
    """A first brief starts it at the newest document then read. A later one acknowledges none."""
    await db.run(
        """INSERT INTO readers (repository, agent, role, acked_to, briefed)
           VALUES ($1, $2, $3, $4, true)
           ON CONFLICT (repository, agent) DO UPDATE SET role = $3, briefed = true,
               acked_to = CASE WHEN readers.briefed THEN readers.acked_to ELSE $4 END""",
        *(repository, addressee(agent), role, newest),
    )


async def note_progress(db: Queries, repository: int, agent: Agent, text: str) -> None:
    sql = "UPDATE readers SET progress = $3 WHERE repository = $1 AND agent = $2"
    await db.run(sql, repository, addressee(agent), text)


async def acknowledge(db: Queries, repository: int, agent: Agent) -> None:
    sql = f"""WITH read AS (
                  UPDATE given SET settled = true
                  WHERE repository = $1 AND agent = $2 AND NOT settled)
              UPDATE readers SET acked_to = {_NEWEST} WHERE repository = $1 AND agent = $2"""
    await db.run(sql, repository, addressee(agent))


async def give(
    change: Change, agent: Agent, documents: Iterable[int], *, settled: bool
) -> set[int]:
    """Returns those that it had not been given before."""
    new = await change.db.column(
        int,
        """WITH again AS (
               UPDATE given SET settled = true WHERE repository = $1 AND agent = $2
               AND document = ANY ($3) AND $5 AND NOT settled)
           INSERT INTO given SELECT $1, $2, unnest($3::bigint[]), $4, $5
           ON CONFLICT DO NOTHING RETURNING document""",
        *(change.repository, addressee(agent), list(documents), change.now, settled),
    )
    return set(new)


async def given(db: Queries, repository: int, agent: Agent) -> list[int]:
    sql = "SELECT document FROM given WHERE repository = $1 AND agent = $2"
    return await db.column(int, sql, repository, addressee(agent))


async def agents_of(db: Queries, repository: int, pull: Thread) -> list[Agent]:
    return (await agents_of_each(db, repository, [pull]))[pull.number]


async def agents_of_each(
    db: Queries, repository: int, pulls: Iterable[Thread]
) -> dict[int, list[Agent]]:
    """A pull request's agent, and any that lent it a claim."""
    agents = {pull.number: [addressee(pull.agent)] for pull in pulls}
    for claim in await claim_store.lent(db, repository, agents.keys()):
        for number in agents.keys() & claim.shown_on:
            agents[number].append(Agent(claim.agent.login, claim.lent_by or ""))
    return {number: list(dict.fromkeys(own)) for number, own in agents.items()}


async def pulls_of(db: Queries, repository: int, *agents: Agent) -> list[int]:
    sql = f"SELECT DISTINCT number FROM {_ASKED}, LATERAL ({_ITS_PULLS}) AS own ORDER BY number"
    return await db.column(int, sql, repository, agents)


async def ground_of(db: Queries, repository: int, agent: Agent) -> Ground:
    return (await grounds_of(db, repository, [agent]))[agent]


async def grounds_of(db: Queries, repository: int, agents: Sequence[Agent]) -> dict[Agent, Ground]:
    grounds = await db.all(
        Ground,
        f"""SELECT ARRAY(SELECT unnest(paths) {_ITS_CLAIMS} ORDER BY id) AS patterns, ARRAY(
                SELECT unnest(paths) FROM changed_files
                WHERE repository = $1 AND pull = ANY (ARRAY({_ITS_PULLS})) ORDER BY pull) AS files
            FROM {_ASKED} ORDER BY place""",
        repository,
        agents,
    )
    return dict(zip(agents, grounds, strict=True))


async def open_pulls(db: Queries, repository: int) -> list[int]:
    """Those that may be some reader's."""
    return await db.column(
        int,
        """SELECT number FROM threads WHERE repository = $1 AND state = 'open' AND pull IS NOT NULL
           AND author IN (SELECT agent ->> 'login' FROM readers WHERE repository = $1)""",
        repository,
    )
