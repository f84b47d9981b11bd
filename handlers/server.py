"""The running app: its database, its workers and its web server."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import cache, partial

import asyncpg
import httpx
from aiohttp import web

from bot import installations
from bot.app import App
from bot.clock import Clock
from bot.feed import Feed
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.settings import Settings, SettingsError
from bot.store import database, jobs
from bot.store.database import OUTAGE, Database
from bot.store.deliveries import Inbox
from bot.worker import Worker
from handlers import webhook, work
from handlers.api import routes as api
from handlers.dashboard import routes as dashboard

log = logging.getLogger(__name__)

HEALTH_SECONDS = 3

_tls = cache(httpx.create_ssl_context)  # Loading the certificates is the slowest part of a start.


@dataclass(frozen=True)
class Server:
    url: str
    db: Database
    worker: Worker | None
    feed: Feed


@asynccontextmanager
async def serving(settings: Settings, clock: Clock) -> AsyncIterator[Server]:
    """On leaving: stop taking requests, let the running jobs end, then close the database."""
    async with AsyncExitStack() as stack:
        try:
            db = await stack.enter_async_context(database.connect(settings.database_url))
        except ValueError:  # Its message can quote the password.
            raise SettingsError("DATABASE_URL must be like postgresql://user@host/name.") from None
        except (*OUTAGE, asyncpg.PostgresError) as error:
            raise SettingsError(f"Cannot open the database at DATABASE_URL: {error!r}") from None
        app = worker = None
        if settings.app_id:
            app, worker = await stack.enter_async_context(_working(settings, db, clock))
        else:
            log.warning("APP_ID and PRIVATE_KEY are not set: deliveries are stored, and wait.")
        if not settings.webhook_secret:
            log.warning("WEBHOOK_SECRET is not set: every delivery is refused.")

        application = web.Application(client_max_size=webhook.MAX_BODY)
        receiver = webhook.Webhook(Inbox(db, clock), settings.webhook_secret)
        application.router.add_post("/webhook", receiver.receive)
        application.router.add_get("/healthz", partial(_health, db))
        feed = Feed(db)
        application.on_shutdown.append(lambda _: feed.close())
        api.add_to(application, app, feed)
        if app:
            dashboard.add_to(application, app, feed, settings)
        # Cancelling tells a waiting request that its caller has gone.
        runner = web.AppRunner(
            application, access_log=None, auto_decompress=False, handler_cancellation=True
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SettingsError(f"Cannot listen on HOST and PORT: {error.strerror}.") from None
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        yield Server(f"http://{host}:{runner.addresses[0][1]}", db, worker, feed)


@asynccontextmanager
async def _working(
    settings: Settings, db: Database, clock: Clock
) -> AsyncIterator[tuple[App, Worker]]:
    # The environment's proxy could not reach a sandbox on this machine.
    async with httpx.AsyncClient(verify=_tls(), mounts={"all://127.0.0.1": None}) as http:
        github = GitHubApp(
            http,
            clock,
            api_url=settings.api_url,
            app_id=settings.app_id,
            private_key=settings.private_key,
            paced=settings.paced,
        )
        app = App(db, github, GitCache(settings.git_cache), clock)
        async with db.transaction() as transaction:
            await installations.reconcile_all(transaction, clock.now())
        worker = Worker(db, clock, partial(work.perform, app))
        running = asyncio.create_task(worker.run())
        try:
            yield app, worker
        finally:
            worker.stop()
            await running


async def _health(db: Database, request: web.Request) -> web.Response:
    try:
        async with asyncio.timeout(HEALTH_SECONDS):
            dead = await jobs.dead_letters(db)
    except (*OUTAGE, asyncpg.PostgresError):
        return web.json_response({"status": "the database is unavailable"}, status=503)
    return web.json_response({"status": "ok", "dead_letters": len(dead)})
