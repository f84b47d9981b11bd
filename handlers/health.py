"""`GET /healthz` and `GET /metrics`. Both read the database, so they speak for every process."""

import asyncio
import hmac
from functools import partial

import asyncpg
from aiohttp import web
from prometheus_client import CollectorRegistry, Gauge, ProcessCollector
from prometheus_client.exposition import choose_encoder

from bot import vitals
from bot.clock import Clock
from bot.settings import Settings
from bot.store.database import OUTAGE, Database

PATIENCE_SECONDS = 3

_GAUGES = {
    "workers": "Worker processes that are connected",
    "jobs_due": "Jobs that wait for a worker",
    "jobs_running": "Jobs that are running",
    "jobs_failing": "Jobs that failed and will be tried again",
    "job_delay_seconds": "How long the oldest due job has waited",
    "dead_letters": "Jobs and deliveries that were given up on",
    "deliveries_waiting": "Deliveries that are stored and not yet routed",
    "repositories_active": "Repositories in which Dibs has started work",
    "claims_held": "Claims that are held",
    "pulls_queued": "Pull requests in a merge queue",
}


def add_to(application: web.Application, db: Database, clock: Clock, settings: Settings) -> None:
    application.router.add_get("/healthz", partial(_health, db, clock, settings))
    if settings.metrics_token:
        application.router.add_get("/metrics", partial(_metrics, db, clock, settings))


async def _health(
    db: Database, clock: Clock, settings: Settings, request: web.Request
) -> web.Response:
    signs = await _read(db, clock)
    if signs is None:
        return web.json_response({"status": "failing", "database": "unavailable"}, status=503)
    report: dict[str, object] = {
        "status": "ok",
        "database": "ok",
        "credentials": "refused" if signs.key_refused else "ok",
        "workers": "none" if not signs.workers else "stalled" if signs.stalled else "ok",
        "mode": settings.mode,
        "dead_letters": signs.dead_letters,
    }
    if not settings.app_id:  # Not a failure, or a host would route nobody to the setup page.
        report |= {"status": "awaiting setup", "credentials": "missing", "mode": None}
    elif (report["credentials"], report["workers"]) != ("ok", "ok"):
        return web.json_response(report | {"status": "failing"}, status=503)
    return web.json_response(report)


async def _metrics(
    db: Database, clock: Clock, settings: Settings, request: web.Request
) -> web.Response:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    given = token.strip().encode(errors="replace")
    if scheme.lower() != "bearer" or not hmac.compare_digest(
        given, settings.metrics_token.encode()
    ):
        raise web.HTTPUnauthorized(
            text="Send METRICS_TOKEN as a bearer token.", headers={"WWW-Authenticate": "Bearer"}
        )
    signs = await _read(db, clock)
    if signs is None:
        raise web.HTTPServiceUnavailable(text="The database is unavailable.")
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    for name, meaning in _GAUGES.items():
        Gauge(name, meaning, namespace="dibs", registry=registry).set(getattr(signs, name))
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return web.Response(body=encode(registry), headers={"Content-Type": content_type})


async def _read(db: Database, clock: Clock) -> vitals.Vitals | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await vitals.read(db, clock.now())
    except (*OUTAGE, asyncpg.PostgresError):
        return None
