"""A long event log, written straight to the store."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count, islice
from typing import Any

from bot.github.checks import Check
from bot.people import Agent
from bot.store.database import Database

SPAN = timedelta(days=6)  # All of it is inside the dashboard's widest plot.
AT_ONCE = 50_000


def lives(first_pull: int, agents: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """One pull request after another, each with a build or more of its own."""
    builds, dice = count(1), random.Random(0)
    for pull in count(first_pull):
        claim = {"agent": Agent("writer", f"agent-{pull % agents}"), "resource": f"task:{pull}"}
        yield "claim.granted", claim
        yield from [("agent.heartbeat", {"agent": claim["agent"], "text": "At work."})] * 3
        yield "queue.entered", {"pull": pull, "entry": pull, "head": "a" * 40, "by": "writer"}
        for outcome in ["failed"] * (dice.random() < 0.1) + ["passed"]:
            build, failed = next(builds), Check(f"check-{dice.randrange(9)}", "failure")
            yield "queue.planned", {"branch": "main", "plan": {"start": [[pull]]}}
            yield "build.started", {"build": build, "pulls": [pull], "base": f"{pull:040x}"}
            failure = failed if outcome == "failed" else None
            yield f"build.{outcome}", {"build": build, "failure": failure}
        yield "queue.landed", {"pull": pull, "entry": pull, "sha": "b" * 40}
        yield "claim.ended", claim


async def append(
    db: Database, repository: int, now: datetime, events: int, *, first_pull: int, agents: int
) -> None:
    sql = "UPDATE repositories SET last_event = last_event + $2 WHERE id = $1 RETURNING last_event"
    first = 1 + await db.value(sql, repository, events) - events
    rows = (
        {"id": first + n, "at": now - SPAN * (1 - n / events), "kind": kind, "data": data}
        for n, (kind, data) in zip(range(events), lives(first_pull, agents), strict=False)
    )
    while some := list(islice(rows, AT_ONCE)):
        await db.run(
            """INSERT INTO events
               SELECT $1, id, at, kind, data FROM jsonb_populate_recordset(null::events, $2)""",
            repository,
            some,
        )
