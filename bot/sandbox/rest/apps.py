"""The app, its installations, and users."""

from datetime import timedelta

from aiohttp import web

from bot.sandbox.caller import Caller
from bot.sandbox.context import LIMITS
from bot.sandbox.errors import ApiError, found
from bot.sandbox.model import Json
from bot.sandbox.rest.routing import REPOSITORY, Ask, Routes
from bot.sandbox.shapes import accounts

routes = Routes()
TOKEN_LIFE = timedelta(hours=1)


def _require_app(ask: Ask) -> None:
    if not (ask.credential and ask.credential.is_app):
        raise ApiError(401, "A JSON web token could not be decoded")


@routes("GET /app")
def get_app(ask: Ask) -> Json:
    _require_app(ask)
    return {**accounts.app(ask.hub.app), "installations_count": len(ask.hub.installations)}


@routes("GET /app/installations")
def list_installations(ask: Ask) -> web.Response:
    _require_app(ask)
    return ask.page(ask.hub.installations.values(), accounts.installation)


@routes("GET /app/installations/{id}")
def get_installation(ask: Ask, id: int) -> Json:
    _require_app(ask)
    return accounts.installation(found(ask.hub.installations.get(id)))


@routes(f"GET {REPOSITORY}/installation")
def find_installation(ask: Ask, owner: str, repo: str) -> Json:
    _require_app(ask)
    repository = found(ask.hub.repository(f"{owner}/{repo}"))
    return accounts.installation(found(ask.hub.installation_on(repository)))


@routes("POST /app/installations/{id}/access_tokens", status=201)
def create_token(ask: Ask, id: int) -> Json:
    _require_app(ask)
    installation = found(ask.hub.installations.get(id))
    expiry = ask.hub.now() + TOKEN_LIFE
    return {
        "token": ask.hub.issue_token(Caller(ask.actor, installation, expires_at=expiry)),
        "expires_at": accounts.stamp(expiry),
        "permissions": installation.permissions,
        "repository_selection": installation.selection,
    }


@routes("GET /installation/repositories")
def list_installed_repositories(ask: Ask) -> web.Response:
    if not (installation := ask.caller.installation):
        raise ApiError(403, "You must authenticate with an installation access token.")
    covered = filter(installation.covers, ask.hub.repositories.values())
    return ask.page(
        covered, accounts.repository, "repositories", repository_selection=installation.selection
    )


@routes("GET /user")
def get_own_user(ask: Ask) -> Json:
    if ask.actor is ask.hub.app.bot:
        raise ApiError(403, "Resource not accessible by integration")
    return accounts.profile(ask.actor)


@routes("GET /users/{login}")
def get_user(ask: Ask, login: str) -> Json:
    return accounts.profile(found(ask.hub.account(login)))


@routes("GET /rate_limit")
def get_rate_limit(ask: Ask) -> Json:
    limits = ask.request.app[LIMITS]
    names = "core", "graphql", "search"
    resources = {name: limits.quota(ask.credential, name).figures for name in names}
    return {"resources": resources, "rate": resources["core"]}
