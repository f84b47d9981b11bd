"""Registering an app from a manifest, and installing it."""

from aiohttp import web

from bot.sandbox import installing
from bot.sandbox.context import HUB, OAUTH, REGISTRAR
from bot.sandbox.errors import ApiError, found
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.manifest import read_manifest
from bot.sandbox.model import Repository
from bot.sandbox.oauth import redirection
from bot.sandbox.pages.rendering import Pages, form, redirect, render, users

routes = Pages()
_APP = "/{prefix:apps|github-apps}/{slug}"  # The second is Enterprise Server's.
_INSTALL = _APP, f"{_APP}/installations/new"


@routes("POST", "/settings/apps/new", "/organizations/{org}/settings/apps/new")
async def register(request: web.Request) -> web.Response:
    """Show a manifest, and register it when the page's own form comes back with an owner."""
    hub, fields = request.app[HUB], await form(request)
    owners, text = _possible_owners(hub, request.match_info.get("org")), fields.get("manifest", "")
    state = request.query.get("state") or fields.get("state", "")
    manifest = read_manifest(text, allow_local_webhooks=hub.allow_local_webhooks)
    if "owner" not in fields:
        return render("register", manifest=manifest, text=text, owners=owners, state=state)
    owner = found(next((each for each in owners if each.login == fields["owner"]), None))
    manifest.name = fields.get("name", manifest.name).strip()
    code = request.app[REGISTRAR].register(manifest, owner)
    return redirect(redirection(manifest.redirect_url or "/", {"code": code}, state))


@routes("GET", *_INSTALL)
async def offer_installation(request: web.Request) -> web.Response:
    return render("install", app=request.app[HUB].app, targets=_targets(request))


@routes("POST", *_INSTALL)
async def install(request: web.Request) -> web.Response:
    hub, fields, targets = request.app[HUB], await request.post(), _targets(request)
    account = found(next((each for each in targets if each.login == fields.get("account")), None))
    chosen = None
    if fields.get("selection") == "selected":
        chosen = [repo for repo in targets[account] if repo.name in fields.getall("repository", [])]
        if not chosen:
            raise ApiError(422, "Select at least one repository.")
    is_new = hub.installation_of(account) is None
    installation = installing.install(hub, account, chosen)
    manifest, state = hub.app.manifest, request.query.get("state")
    answer = {"installation_id": installation.id, "setup_action": "install" if is_new else "update"}
    if manifest and manifest.request_oauth_on_install:
        user = account if account.type == "User" else users(hub)[0]
        url = request.app[OAUTH].authorize({"client_id": hub.app.client_id}, user)
        return redirect(redirection(url, answer, state))
    if manifest and manifest.setup_url and (is_new or manifest.setup_on_update):
        return redirect(redirection(manifest.setup_url, answer, state))
    return redirect("/")


def _possible_owners(hub: Hub, organization: str | None) -> list[Account]:
    if organization is None:
        return users(hub)
    account = hub.account(organization)
    return [found(account if account and account.type == "Organization" else None)]


def _targets(request: web.Request) -> dict[Account, list[Repository]]:
    """The accounts that the app can be installed on, with their repositories."""
    hub = request.app[HUB]
    if request.match_info["slug"] != hub.app.slug:
        raise ApiError(404, "Not Found")
    return {
        account: [repo for repo in hub.repositories.values() if repo.owner is account]
        for account in filter(hub.app.installable_on, hub.accounts.values())
    }
