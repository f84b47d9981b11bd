"""What each page shows."""

from collections.abc import Iterable
from datetime import timedelta

from aiohttp import web

from bot import tasks
from bot.briefing import access, decisions, knowledge, library
from bot.commands import overview, table
from bot.commands.results import Overview
from bot.statistics import census, history, outlook, trends
from handlers.dashboard import charts
from handlers.dashboard.visits import Visit

BUILDS_AT_A_GLANCE, BUILDS_SHOWN = 8, 20
DECISIONS_SHOWN = 100


async def front(visit: Visit) -> web.Response:
    readable = await (await visit.viewer()).token.repositories()
    known = await census.summaries(visit.app.db, readable)
    return visit.page("front", repositories=known, starting=bool(readable))


async def fleet(visit: Visit) -> web.Response:
    viewer, repo = await visit.admit()
    status = (await overview.status(viewer.call(repo), table.Status())).data
    assert isinstance(status, Overview)
    overlaps = await census.overlaps(repo.db, repo.id)
    queues = await outlook.of_every_queue(repo)
    builds = await history.latest_builds(repo, BUILDS_AT_A_GLANCE)
    mentioned = [
        *(tasks.number(claim.name) for claim in status.claims if claim.kind == "task"),
        *(tasks.number(task) for gate in status.gates for task in gate.blocks),
        *(number for pair in overlaps for number in (pair.earlier, pair.later)),
        *(number for conflict in status.conflicts for number in conflict.pulls),
        *_queued(queues),
    ]
    return visit.page(
        "fleet",
        repo,
        fleet=status,
        overlaps=overlaps,
        queues=queues,
        timeline=charts.timeline(builds, repo.now),
        titles=await census.titles(repo.db, repo.id, mentioned),
    )


async def queue(visit: Visit) -> web.Response:
    _, repo = await visit.admit()
    queues = await outlook.of_every_queue(repo)
    builds = await history.latest_builds(repo, BUILDS_SHOWN)
    return visit.page(
        "queue",
        repo,
        queues=queues,
        timeline=charts.timeline(builds, repo.now),
        titles=await census.titles(repo.db, repo.id, _queued(queues)),
    )


def _queued(queues: list[outlook.Outlook]) -> Iterable[int]:
    return (place.entry.number for each in queues for place in each.places)


async def statistics(visit: Visit) -> web.Response:
    _, repo = await visit.admit()
    now, chosen = repo.now, visit.request.query.get("span", "")
    if chosen not in trends.SPANS:
        first = await history.first_landing(repo.db, repo.id) or now
        chosen = "hour" if now - first < timedelta(minutes=50) else "day"
    span = trends.SPANS[chosen]
    builds, landings = await history.recent(repo, span.start(now))
    measured = trends.measure(builds, landings, span, now)
    return visit.page(
        "trends",
        repo,
        spans=trends.SPANS,
        chosen=chosen,
        plots=charts.plots(measured),
        flakiest=measured.flakiest,
    )


async def briefing(visit: Visit) -> web.Response:
    viewer, repo = await visit.admit()
    call = viewer.call(repo)
    rules = [rule for rule in await library.current(repo.db, repo.id, "rule") if not rule.removed]
    return visit.page(
        "knowledge",
        repo,
        rules=await access.readable(call, rules),
        candidates=await decisions.newest(repo.db, repo.id, ["candidate"], DECISIONS_SHOWN),
        kept=await decisions.newest(repo.db, repo.id, ["kept"], DECISIONS_SHOWN),
        skills=(await knowledge.list_skills(call, table.ListSkills())).data,
    )
