"""Whose paths overlap. A pull request's changed files count as its paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot import globs
from bot.claims import store
from bot.claims.model import Claim
from bot.commands.results import PathOverlap
from bot.people import Agent
from bot.store.database import Queries
from bot.threads import store as thread_store
from bot.threads.model import Changing, Thread

MAX_NAMED = 20


@dataclass(frozen=True)
class Territory:
    """Where everyone but one agent is working."""

    claims: list[Claim]
    pulls: list[Changing]

    @classmethod
    async def around(cls, db: Queries, repository: int, agent: Agent) -> "Territory":
        claims = [c for c in await store.with_paths(db, repository) if not c.belongs_to(agent)]
        pulls = await thread_store.with_files(db, repository)
        own = {claim.agent.pull for claim in await store.of_agent(db, repository, agent)}
        return cls(claims, [p for p in pulls if not (p.agent.is_same(agent) or p.number in own)])

    def overlaps(self, patterns: Sequence[str]) -> Iterator[PathOverlap]:
        for claim in self.claims:
            pairs = [(a, b) for a in patterns for b in claim.paths if globs.overlap(a, b)]
            yield from _overlap(claim.agent, pairs)
        for pull in self.pulls:
            pairs = [(a, path) for a in patterns for path in globs.matching(a, pull.paths)]
            yield from _overlap(pull.agent, pairs, trusted=not (pull.pull and pull.pull.stranger))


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
