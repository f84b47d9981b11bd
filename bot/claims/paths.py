"""Whose paths overlap. A pull request's changed files count as its paths."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct

from bot import globs
from bot.claims import store
from bot.claims.model import Claim
from bot.commands.results import PathOverlap
from bot.people import Agent
from bot.store.database import Queries
from bot.threads import store as thread_store
from bot.threads.model import Thread

MAX_NAMED = 20


class _Changes(Struct, frozen=True):
    """An open pull request's."""

    agent: Agent
    trusted: bool
    paths: tuple[str, ...]


@dataclass(frozen=True)
class Territory:
    """Where everyone but one agent is working."""

    claims: list[Claim]
    pulls: list[_Changes]

    @classmethod
    async def around(
        cls, db: Queries, repository: int, agent: Agent, near: Iterable[str] = ("**",)
    ) -> "Territory":
        """It can be asked only about the patterns that it is `near`."""
        claims = [c for c in await store.with_paths(db, repository) if not c.belongs_to(agent)]
        pulls = await _changes(db, repository, near)
        own = {claim.agent.pull for claim in await store.of_agent(db, repository, agent)}
        others = [p for p in pulls if not (p.agent.is_same(agent) or p.agent.pull in own)]
        return cls(claims, others)

    def overlaps(self, patterns: Sequence[str]) -> Iterator[PathOverlap]:
        for claim in self.claims:
            pairs = [(a, b) for a in patterns for b in claim.paths if globs.overlap(a, b)]
            yield from _overlap(claim.agent, pairs)
        for pull in self.pulls:
            pairs = [(a, path) for a in patterns for path in globs.matching(a, pull.paths)]
            yield from _overlap(pull.agent, pairs, pull.trusted)


async def _changes(db: Queries, repository: int, near: Iterable[str]) -> list[_Changes]:
    return await db.all(
        _Changes,
        """WITH near AS MATERIALIZED (
               SELECT pull AS number, paths FROM changed_files WHERE repository = $1
               AND EXISTS (SELECT FROM unnest(paths) AS path WHERE path ^@ ANY ($2)))
           SELECT paths, pull -> 'stranger' = 'false' AS trusted, jsonb_build_object(
               'login', author, 'name', pull -> 'agent_name', 'pull', number) AS agent
           FROM near JOIN threads USING (number) WHERE repository = $1 ORDER BY number""",
        repository,
        set(map(globs.stem, near)),
    )


async def trespasses(db: Queries, repository: int, pull: Thread) -> list[PathOverlap]:
    """Where a pull request changes files that other agents have claimed."""
    claims = [c for c in await store.with_paths(db, repository) if not c.agent.is_same(pull.agent)]
    return [
        overlap
        for own in (await thread_store.with_files(db, repository, pull.number) if claims else ())
        for claim in claims
        for overlap in _overlap(
            claim.agent, [(path, b) for b in claim.paths for path in globs.matching(b, own.paths)]
        )
    ]


def _overlap(agent: Agent, pairs: list[tuple[str, str]], trusted: bool = True) -> list[PathOverlap]:
    if not pairs:
        return []
    yours, theirs = (tuple(dict.fromkeys(side))[:MAX_NAMED] for side in zip(*pairs, strict=True))
    if trusted:
        return [PathOverlap(agent, yours, theirs)]
    return [PathOverlap(Agent(agent.login, pull=agent.pull), yours, ())]
