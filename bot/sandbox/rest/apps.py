"""The app, its installations, and users."""

from datetime import timedelta

from aiohttp import web

from bot.sandbox import access, installing
from bot.sandbox.caller import Caller
from bot.sandbox.context import LIMITS, REGISTRAR
from bot.sandbox.errors import ApiError, found
from bot.sandbox.model import Installation, Json, Repository
from bot.sandbox.rest.asking import Ask
from bot.sandbox.rest.repositories import permissions
from bot.sandbox.rest.routing import REPOSITORY, Routes
from bot.sandbox.shapes import accounts

routes = Routes()
TOKEN_LIFE = timedelta(hours=1)


def _installation(ask: Ask, id: int) -> Installation:
    ask.require_app()
    return found(ask.hub.installations.get(id))


def _require_user(ask: Ask) -> None:
    if ask.actor is ask.hub.app.bot:
        raise ApiError(403, "Resource not accessible by integration")


def _shared_with_user(ask: Ask, installation: Installation) -> list[Repository]:
    """Being able to read a public repository is not enough: the user must have a role in it."""
    covered = ask.hub.covered_by(installation)
    return [repo for repo in covered if access.association(repo, ask.actor) != "NONE"]


@routes("POST /app-manifests/{code}/conversions", status=201)
def convert_manifest(ask: Ask, code: str) -> Json:
    app = ask.request.app[REGISTRAR].convert(code)
    return {
        **accounts.app(app, enterprise=ask.enterprise),
        "client_secret": app.client_secret,
        "webhook_secret": app.webhook_secret if app.webhook_url else None,
        "pem": app.private_key,
    }


@routes("GET /app")
def get_app(ask: Ask) -> Json:
    app = accounts.app(ask.require_app(), enterprise=ask.enterprise)
    return {**app, "installations_count": len(ask.hub.installations)}


@routes("GET /app/installations")
def list_installations(ask: Ask) -> web.Response:
    ask.require_app()
    return ask.page(ask.hub.installations.values(), accounts.installation)


@routes("GET /app/installations/{id}")
def get_installation(ask: Ask, id: int) -> Json:
    return accounts.installation(_installation(ask, id))


@routes("DELETE /app/installations/{id}")
def delete_installation(ask: Ask, id: int) -> None:
    installing.uninstall(ask.hub, _installation(ask, id))


@routes("PUT /app/installations/{id}/suspended")
def suspend_installation(ask: Ask, id: int) -> None:
    installing.suspend(ask.hub, _installation(ask, id))


@routes("DELETE /app/installations/{id}/suspended")
def unsuspend_installation(ask: Ask, id: int) -> None:
    installing.unsuspend(ask.hub, _installation(ask, id))


@routes(f"GET {REPOSITORY}/installation")
def find_installation(ask: Ask, owner: str, repo: str) -> Json:
    ask.require_app()
    repository = found(ask.hub.repository(f"{owner}/{repo}"))
    return accounts.installation(found(ask.hub.installation_on(repository)))


@routes("POST /app/installations/{id}/access_tokens", status=201)
def create_token(ask: Ask, id: int) -> Json:
    installation = _installation(ask, id)
    access.require_active(installation)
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
    covered = ask.hub.covered_by(installation)
    return ask.page(
        covered, accounts.repository, "repositories", repository_selection=installation.selection
    )


@routes("GET /user/installations")
def list_own_installations(ask: Ask) -> web.Response:
    if not ask.caller.app_installation:
        raise ApiError(403, "You must authenticate with an access token authorized to a GitHub App")
    every = ask.hub.installations.values()
    mine = (each for each in every if each.account is ask.actor or _shared_with_user(ask, each))
    return ask.page(mine, accounts.installation, "installations")


@routes("GET /user/installations/{id}/repositories")
def list_own_installed_repositories(ask: Ask, id: int) -> web.Response:
    _require_user(ask)
    installation = found(ask.hub.installations.get(id))
    access.require_active(installation)
    shared = _shared_with_user(ask, installation)
    if not shared and installation.account is not ask.actor:
        raise ApiError(404, "Not Found")
    return ask.page(
        shared,
        lambda repo: {**accounts.repository(repo), "permissions": permissions(repo, ask.actor)},
        "repositories",
        repository_selection=installation.selection,
    )


@routes("GET /user")
def get_own_user(ask: Ask) -> Json:
    _require_user(ask)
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
