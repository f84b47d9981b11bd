"""The running app: its database, its workers and its web server."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import cache, partial

import asyncpg
import httpx
from aiohttp import web

from bot import installations, registration, tidy
from bot.app import App
from bot.clock import Clock
from bot.feed import Feed
from bot.github.app import GitHubApp
from bot.github.git import GitCache
from bot.settings import Settings, SettingsError
from bot.store import database, deliveries
from bot.store.database import OUTAGE, Database
from bot.store.deliveries import Inbox
from bot.store.writes import Writes
from bot.worker import DRAIN_SECONDS, Worker
from handlers import health, webhook, work
from handlers.api import routes as api
from handlers.dashboard import routes as dashboard
from handlers.setup import routes as setup

log = logging.getLogger(__name__)

REGISTRATION_CHECK_SECONDS = 1  # Another process may be the one that serves the setup page.

_tls = cache(httpx.create_ssl_context)  # Loading the certificates is the slowest part of a start.

_MODES = {
    "webhooks": "Mode: webhooks. Deliveries go to /webhook",
    "polling": "Mode: polling. With no public address and webhook secret, Dibs asks for the news",
}


class Server:
    """One process's part: the web, the work, or both. With no app yet, it offers the setup page."""

    def __init__(
        self, settings: Settings, db: Database, clock: Clock, *, listens: bool, works: bool
    ) -> None:
        self.settings = settings
        self.db = db
        self.feed = Feed(db)
        self.worker: Worker | None = None
        self.url = ""
        self.setup_url: str | None = None
        self._clock = clock
        self._listens, self._works = listens, works
        self._port = settings.port
        self._stack = AsyncExitStack()
        # The environment's proxy could not reach a sandbox on this machine.
        self._http = httpx.AsyncClient(verify=_tls(), mounts={"all://127.0.0.1": None})
        self._stack.push_async_callback(self._http.aclose)
        self._stack.push_async_callback(self.feed.close)
        self._runner: web.AppRunner | None = None
        self._waiting: asyncio.Task[None] | None = None

    async def start(self) -> None:
        if self.settings.app_id:
            await self._take_up_the_app()
            return
        page = setup.Setup(self.db, self._http, self.settings)
        if self._listens:
            application = self._application(None)
            page.add_to(application)
            await self._listen(application)
            self.setup_url = (self.settings.public_url or self._local_url) + page.path
        log.warning("No app is registered yet, so no work is done")
        self._waiting = asyncio.create_task(self._await_registration(page))

    async def stop(self) -> None:
        """Requests and jobs drain side by side, since a host allows about 30 seconds in all."""
        async with self._stack:
            if self._waiting:
                self._waiting.cancel()
                await asyncio.wait([self._waiting])
            if self.worker:
                self.worker.stop()
            if self._runner:
                await self._runner.cleanup()

    async def until_it_fails(self) -> None:
        if self._waiting:
            await self._waiting
        await asyncio.Future()

    async def _await_registration(self, page: setup.Setup) -> None:
        while not self.settings.app_id:
            with suppress(TimeoutError):
                await asyncio.wait_for(page.registered.wait(), REGISTRATION_CHECK_SECONDS)
            page.registered.clear()
            with suppress(*OUTAGE, asyncpg.PostgresError):
                self.settings = await registration.complete(self.db, self.settings)
        retired, self.setup_url = self._runner, None
        try:
            await self._take_up_the_app()
        finally:
            page.working.set()
            if retired:
                await retired.cleanup()

    async def _take_up_the_app(self) -> None:
        settings = self.settings
        github = GitHubApp(
            self._http,
            self._clock,
            api_url=settings.api_url,
            app_id=settings.app_id,
            private_key=settings.private_key,
            ledger_of=partial(Writes, self.db) if settings.paced else None,
        )
        app = App(
            self.db,
            github,
            GitCache(settings.git_cache),
            self._clock,
            polls=settings.mode == "polling",
            creates_labels=settings.creates_labels,
        )
        sweeping = asyncio.create_task(tidy.keep_git_cache_small(self.db, settings.git_cache))
        self._stack.callback(sweeping.cancel)
        if self._works:
            await installations.reconcile_all(self.db, self._clock.now())
            self.worker = Worker(self.db, self._clock, partial(work.perform, app))
            await self._stack.enter_async_context(self.worker.running())
        else:  # The workers may have been up all along, and know of no downtime.
            await deliveries.expect_missed(self.db, self._clock.now())
        if self._listens:
            application = self._application(app)
            setup.add_refusal_to(application)
            dashboard.add_to(application, app, self.feed, settings)
            application.on_shutdown.append(lambda _: self.feed.close())
            await self._listen(application)
        log.info(_MODES[settings.mode], extra={"mode": settings.mode})

    def _application(self, app: App | None) -> web.Application:
        application = web.Application(client_max_size=webhook.MAX_BODY)
        receiver = webhook.Webhook(Inbox(self.db, self._clock), self.settings.webhook_secret)
        application.router.add_post("/webhook", receiver.receive)
        health.add_to(application, self.db, self._clock, self.settings)
        api.add_to(application, app, self.feed)
        return application

    async def _listen(self, application: web.Application) -> None:
        """Routes are fixed once they are served, so new ones take over the port."""
        runner = web.AppRunner(
            application,
            access_log=None,
            auto_decompress=False,
            handler_cancellation=True,  # It tells a waiting request that its caller has gone.
            shutdown_timeout=DRAIN_SECONDS / 2,  # aiohttp waits this long twice.
        )
        await runner.setup()
        for site in self._runner.sites if self._runner else ():
            await site.stop()
        self._runner, host = runner, self.settings.host
        try:
            await web.TCPSite(runner, host, self._port).start()
        except OSError as error:
            raise SettingsError(f"Cannot listen on HOST and PORT: {error.strerror}.") from None
        self._port = runner.addresses[0][1]
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._port}"

    @property
    def _local_url(self) -> str:
        is_local = self.settings.host in ("127.0.0.1", "0.0.0.0", "::1", "::")
        return f"http://localhost:{self._port}" if is_local else self.url


@asynccontextmanager
async def serving(
    settings: Settings, clock: Clock, *, listens: bool = True, works: bool = True
) -> AsyncIterator[Server]:
    """On leaving: stop taking requests, let the running jobs end, then close the database."""
    async with open_database(settings.database_url) as db:
        settings = await registration.complete(db, settings)
        server = Server(settings, db, clock, listens=listens, works=works)
        try:
            await server.start()
            yield server
        finally:
            await server.stop()


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    async with AsyncExitStack() as stack:
        try:
            db = await stack.enter_async_context(database.connect(url))
        except ValueError:  # Its message can quote the password.
            raise SettingsError("DATABASE_URL must be like postgresql://user@host/name.") from None
        except (*OUTAGE, asyncpg.PostgresError) as error:
            raise SettingsError(f"Cannot open the database at DATABASE_URL: {error!r}") from None
        yield db
