"""The dashboard with 500 queued PRs and 100,000 events: `python -m benchmarks.dashboard`."""

import random
from datetime import datetime, timedelta
from time import perf_counter
from typing import Any

import httpx
import uvloop
from msgspec.structs import asdict

from benchmarks import history
from benchmarks.rig import prepared, spread
from bot.clock import Clock
from bot.queue.model import Build, Entry, Fit, Progress, Status
from bot.store.database import Database
from handlers.playground import REPOSITORY, settings_for, settle
from handlers.server import serving

QUEUED, EVENTS, AGENTS, SAMPLES = 500, 100_000, 50, 30
PAGES = ("", "/queue", "/trends", "/trends?span=week", "/knowledge", "/log", "/log?task=bd-none")

dice = random.Random(0)


def entry(number: int, now: datetime) -> Entry:
    files = frozenset(f"src/{dice.randrange(2000)}.py" for _ in range(5))
    status = Status("Queued.", "moving at priority 0", (), now, moving=True)
    return Entry(
        id=number,
        number=number,
        branch="main",
        base="main",
        parent=None,
        head=f"{number:040x}",
        pinned=False,
        priority=0,
        queued_by="writer",
        queued_at=now - timedelta(minutes=QUEUED - number),
        standing=None,
        hints=0,
        progress=Progress(None, fit=Fit("c" * 40, files, 100, 3), status=status),
    )


async def fill(db: Database, repository: int, now: datetime) -> None:
    async def insert(into: str, rows: list[dict[str, Any]]) -> None:
        await db.run(
            f"""INSERT INTO {into} OVERRIDING SYSTEM VALUE
                SELECT * FROM jsonb_populate_recordset(null::{into}, $1)""",
            [row | {"repository": repository} for row in rows],
        )

    await history.append(db, repository, now, EVENTS, first_pull=QUEUED + 1, agents=AGENTS)
    entries = [entry(number, now) for number in range(1, QUEUED + 1)]
    await insert("entries", [asdict(each) for each in entries])
    thread = {"state": "open", "author": "writer", "labels": [], "seen_at": now}
    await insert(
        "threads",
        [thread | {"number": e.number, "title": f"Change part {e.number}"} for e in entries],
    )
    builds = [
        Build(id, tuple(e.member for e in entries[: 8 * id]), "", "", "", "ci", now, "running")
        for id in (1, 2, 3)
    ]
    rows = [{"id": b.id, "branch": "main", "hints": 0, "runs": [], "build": b} for b in builds]
    await insert("builds", rows)
    await db.run("ALTER TABLE entries ALTER id RESTART 1000000; ANALYZE")


async def main() -> None:
    clock = Clock()
    async with prepared(patience=900) as rig:
        github, http = rig.github, rig.writer.http
        settings = settings_for(github, rig.db.url, rig.folder)
        async with serving(settings, clock) as server:
            rig.servers.append(server.url)
            await settle(github, server, clock)
            for n in range(AGENTS):
                status, _ = await rig.command("claim", agent=f"agent-{n}", task=f"bd-{n}")
                assert status == 200
            await settle(github, server, clock)
        # With no worker, which would throw out pull requests that GitHub has never seen.
        async with serving(settings, clock, works=False) as server:
            await fill(rig.db, github.repositories[REPOSITORY].id, clock.now())
            away = await http.get(f"{server.url}/auth/login")
            await http.get(github.authorize(away.headers["Location"], "writer"))
            for page in PAGES:
                times = await measure(http, rig.db, f"{server.url}/r/{REPOSITORY}{page}")
                print(f"{page or '/':18} first {times[0] * 1000:.0f} ms, {spread(times[1:])}")
            listed = await http.get(f"{server.url}/r/{REPOSITORY}/queue")
            assert listed.text.count("lands in about") == QUEUED


async def measure(http: httpx.AsyncClient, db: Database, url: str) -> list[float]:
    """The queue changes before each request, so that no estimate is reused, and the log grows."""
    times = []
    for _ in range(1 + SAMPLES):
        await db.run("UPDATE entries SET id = DEFAULT WHERE number = $1", QUEUED)
        await db.run(
            """WITH grown AS (UPDATE repositories SET last_event = last_event + 1 RETURNING *)
               INSERT INTO events SELECT id, last_event, now(), 'build.void', $1 FROM grown""",
            {"build": 0},
        )
        start = perf_counter()
        (await http.get(url)).raise_for_status()
        times.append(perf_counter() - start)
    return times


if __name__ == "__main__":
    uvloop.run(main())
