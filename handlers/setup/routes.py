"""`/setup`: choose, confirm on GitHub, come back with a code, and go on to install."""

import asyncio
import hmac
import json
import logging
import secrets
from http import HTTPStatus

import asyncpg
import httpx
import jinja2
from aiohttp import web
from cachetools import LRUCache

from bot import registration
from bot.github import manifests
from bot.github.errors import GitHubError, Rejected
from bot.registration import Registration
from bot.settings import Settings
from bot.store.database import OUTAGE, Database
from handlers.setup.manifest import REGISTERED_PATH, Choices, Mistake, manifest_for, read_choices

log = logging.getLogger(__name__)

FIELDS = ("name", "organization", "github", "public_url")
OPEN_ATTEMPTS = 32

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "strict-origin",  # The page's own address holds the secret.
}
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("handlers.setup"), autoescape=True, undefined=jinja2.StrictUndefined
)


class Setup:
    def __init__(self, db: Database, http: httpx.AsyncClient, settings: Settings) -> None:
        self._db = db
        self._http = http
        self._settings = settings
        self._secret = secrets.token_urlsafe(24)
        self._attempts: LRUCache[str, Choices] = LRUCache(OPEN_ATTEMPTS)
        self._converted: dict[str, manifests.NewApp] = {}  # In case saving has to be tried again.
        self.registered = asyncio.Event()
        self.working = asyncio.Event()  # The server sets it once it has taken the app up.

    @property
    def path(self) -> str:
        return f"/setup?secret={self._secret}"

    def add_to(self, application: web.Application) -> None:
        application.router.add_get("/", _needs_the_link)
        application.router.add_get("/setup", self._ask)
        application.router.add_post("/setup", self._review)
        application.router.add_get(REGISTERED_PATH, self._finish, allow_head=False)

    async def _ask(self, request: web.Request) -> web.Response:
        if not self._admits(request):
            return await _needs_the_link(request)
        form = {
            "name": f"Dibs {secrets.token_hex(2)}",  # No two apps on a GitHub share a name.
            "organization": "",
            "github": self._settings.web_url,
            "public_url": self._settings.public_url,
        }
        return _page("choose", form=form, mistake=None)

    async def _review(self, request: web.Request) -> web.Response:
        if not self._admits(request):
            return await _needs_the_link(request)
        posted = await request.post()
        form = {field: str(posted.get(field, "")) for field in FIELDS}
        try:
            choices = read_choices(form)
        except Mistake as mistake:
            return _page("choose", HTTPStatus.UNPROCESSABLE_ENTITY, form=form, mistake=mistake)
        state = secrets.token_urlsafe(24)
        self._attempts[state] = choices
        # Behind a proxy, only the browser knows the address that it used.
        origin = request.headers.get("Origin", "null")
        manifest = manifest_for(choices, str(request.url.origin()) if origin == "null" else origin)
        return _page(
            "review", choices=choices, state=state, manifest=manifest, json=json.dumps(manifest)
        )

    async def _finish(self, request: web.Request) -> web.Response:
        choices = self._attempts.get(request.query.get("state", ""))
        if choices is None or not request.query.get("code"):
            return _refusal(
                "This registration did not start here",
                "Start again from the link that the server printed when it last started.",
            )
        try:  # GitHub gives the key once, so a browser that leaves must not cut this short.
            created = await asyncio.shield(self._register(choices, request.query["code"]))
        except Rejected as error:
            advice = "A code works once, for an hour. Start again from the setup link."
            return _refusal(f"GitHub refused the code: {error}", advice, HTTPStatus.BAD_REQUEST)
        except GitHubError as error:
            advice = f"{error}. Reload this page to try again."
            return _refusal("GitHub did not hand over the app", advice, HTTPStatus.BAD_GATEWAY)
        except (*OUTAGE, asyncpg.PostgresError):
            advice = "Leave the server running, and reload this page once the database is back."
            return _refusal("The app could not be saved", advice, HTTPStatus.SERVICE_UNAVAILABLE)
        if created is None:
            return await _already_done(request)
        await self.working.wait()
        raise web.HTTPSeeOther(f"{created.html_url}/installations/new", headers=_HEADERS)

    async def _register(self, choices: Choices, code: str) -> manifests.NewApp | None:
        if code not in self._converted:
            self._converted[code] = await manifests.convert(self._http, choices.api_url, code)
        app = self._converted[code]
        credentials = Registration(
            app_id=str(app.id),
            private_key=app.pem,
            webhook_secret=(app.webhook_secret or "") if choices.public_url else "",
            client_id=app.client_id,
            client_secret=app.client_secret,
            public_url=choices.public_url,
            api_url=choices.api_url,
        )
        if not await registration.save(self._db, credentials):
            return None
        log.info("The app is registered. Install it at %s/installations/new", app.html_url)
        self.registered.set()
        return app

    def _admits(self, request: web.Request) -> bool:
        given = request.query.get("secret", "")
        return given.isascii() and hmac.compare_digest(given, self._secret)


def add_refusal_to(application: web.Application) -> None:
    for path in ("/setup", REGISTERED_PATH):
        application.router.add_route("*", path, _already_done)


async def _needs_the_link(request: web.Request) -> web.Response:
    return _refusal(
        "Open the setup link",
        "Dibs is not set up yet. The server prints a link when it starts, and a new one each time.",
    )


async def _already_done(request: web.Request) -> web.Response:
    return _refusal(
        "Dibs is already set up",
        "To add repositories, open the app's settings on GitHub and choose Install App.",
    )


def _refusal(title: str, advice: str, status: int = HTTPStatus.FORBIDDEN) -> web.Response:
    return _page("refusal", status, title=title, advice=advice)


def _page(name: str, status: int = HTTPStatus.OK, /, **facts: object) -> web.Response:
    text = _templates.get_template(f"{name}.html").render(facts)
    return web.Response(text=text, status=status, content_type="text/html", headers=_HEADERS)
