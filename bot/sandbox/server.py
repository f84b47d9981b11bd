"""The sandbox itself: its server, and the set-up that GitHub offers no API for."""

import socket
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from bot.sandbox import access, git_http, graphql, installing, pages, rest
from bot.sandbox.background import Background
from bot.sandbox.caller import Caller
from bot.sandbox.ci.runner import CI
from bot.sandbox.context import HUB, LIMITS, OAUTH, REGISTRAR, RUNNER, WEBHOOKS
from bot.sandbox.gateway import Gateway
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account
from bot.sandbox.manifest import read_manifest
from bot.sandbox.model import Installation, Repository
from bot.sandbox.oauth import OAuth
from bot.sandbox.recording import Exchange
from bot.sandbox.registration import Registrar
from bot.sandbox.webhooks import Webhooks

_LARGEST_REQUEST = 100 * 2**20


def real_time() -> datetime:
    return datetime.now(UTC)


class Sandbox(Hub):
    """A GitHub on a free loopback port, with its repositories under `root`. Use `async with`."""

    def __init__(
        self,
        root: Path,
        manifest: Mapping[str, Any],
        *,
        now: Callable[[], datetime] = real_time,
        recorder: Callable[[Exchange], None] | None = None,
    ) -> None:
        self._socket = socket.create_server(("127.0.0.1", 0))
        super().__init__(root, manifest, f"http://127.0.0.1:{self._socket.getsockname()[1]}", now)
        self._background = Background()
        self._webhooks = Webhooks(self, self._background, recorder)
        self._gateway = Gateway(self, recorder)
        self._oauth = OAuth(self)
        self._registrar = Registrar(self)
        self.calls = self._gateway.calls
        self.ci = CI(self, self._background)
        self.listeners += [self._webhooks.hear, self.ci.hear]
        self.app_listeners.append(self._webhooks.send)

    async def __aenter__(self) -> Self:
        self._runner = web.AppRunner(self._application(), access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket).start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()
        try:
            await self._background.stop()
        finally:
            for repo in self.repositories.values():
                repo.git.close()

    @property
    def webhook_url(self) -> str | None:
        """Where deliveries go. Setting it to None takes that address down, and they fail."""
        return self.app.webhook_url if self._webhooks.reachable else None

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self._webhooks.reachable = url is not None
        self.app.webhook_url = url or self.app.webhook_url

    @property
    def busy(self) -> bool:
        return self._background.busy

    @property
    def stirrings(self) -> int:
        """It grows whenever the sandbox becomes busy."""
        return self._background.started

    async def idle(self) -> None:
        """Return once no delivery is waiting or under way, and no CI step is running."""
        await self._background.idle()

    def add_user(self, login: str, *, bot: bool = False) -> str:
        """Make an account, and return a token for it."""
        return self.issue_token(Caller(self.add_account(login, "Bot" if bot else "User")))

    def add_token(self, login: str, *, read_only: bool = False) -> str:
        return self.issue_token(Caller(self._known(login), read_only=read_only))

    async def add_repository(
        self,
        full_name: str,
        *,
        files: Mapping[str, str] | None = None,
        roles: Mapping[str, str] | None = None,
        private: bool = False,
    ) -> Repository:
        """Make a repository whose `main` has one commit. An unknown owner is an organization."""
        if full_name.lower() in self.repositories:
            raise ValueError(f"{full_name} already exists")
        if unknown := set((roles or {}).values()).difference(access.ROLES):
            raise ValueError(f"{unknown.pop()!r} is not one of the roles {access.ROLES}")
        members = {self._known(login): role for login, role in (roles or {}).items()}
        login, name = full_name.split("/")
        owner = self.add_account(login, "Organization")
        with installing.announcing_coverage(self):
            repo = self.create_repository(owner, name, private=private)
        repo.roles = members
        texts = {"README.md": f"# {name}\n"} if files is None else files
        blobs = {path: repo.git.write_blob(text.encode()) for path, text in texts.items()}
        tree, author = repo.git.write_tree(None, blobs), self.person(owner)
        sha = repo.git.write_commit(tree, [], "Initial commit", author, author)
        repo.git.set_ref(HEADS + repo.default_branch, sha)
        self.emit("repository", repo, owner, action="created")
        return repo

    def install(self, login: str, repositories: Sequence[str] | None = None) -> Installation:
        """Install the app on some of an owner's repositories, or on all. Again, to change which."""
        chosen = None
        if repositories is not None:
            chosen = [self.repositories[name.lower()] for name in repositories]
        return installing.install(self, self._known(login), chosen)

    def uninstall(self, installation: Installation) -> None:
        installing.uninstall(self, installation)

    def suspend(self, installation: Installation) -> None:
        installing.suspend(self, installation)

    def unsuspend(self, installation: Installation) -> None:
        installing.unsuspend(self, installation)

    def accept_permissions(self, installation: Installation) -> None:
        """Grant an installation what `app.permissions` now asks for."""
        installing.accept_permissions(self, installation)

    def register(self, manifest: Mapping[str, Any] | str, owner: str = "acme") -> str:
        """Confirm a manifest, or its JSON, and return the code. An unknown owner is made."""
        text = manifest if isinstance(manifest, str) else msgspec.json.encode(manifest)
        checked = read_manifest(text, allow_local_webhooks=self.allow_local_webhooks)
        return self._registrar.register(checked, self.add_account(owner, "Organization"))

    def authorize(self, url: str, login: str) -> str:
        """Agree to the request for authorization at `url`. Return where GitHub then redirects."""
        return self._oauth.authorize(URL(url).query, self._known(login))

    def revoke_authorization(self, login: str) -> None:
        self._oauth.revoke(self._known(login))

    def _known(self, login: str) -> Account:
        if not (account := self.account(login)):
            raise ValueError(f"There is no account {login!r}; call add_user first")
        return account

    def _application(self) -> web.Application:
        @web.middleware
        async def gateway(request: web.Request, handler: Handler) -> web.StreamResponse:
            route = request.match_info.route.name or ""
            if route.startswith("page."):
                return await handler(request)
            try:
                await request.read()
            except ConnectionResetError:  # The caller was killed as it sent this.
                raise web.HTTPBadRequest from None
            if route.startswith("git."):
                return await self._gateway.serve_git(request, handler)
            return await self._gateway.serve(request, handler)

        app = web.Application(middlewares=[gateway], client_max_size=_LARGEST_REQUEST)
        app[HUB], app[RUNNER], app[LIMITS] = self, self.ci, self._gateway.limits
        app[OAUTH], app[REGISTRAR], app[WEBHOOKS] = self._oauth, self._registrar, self._webhooks
        app.add_routes(git_http.routes)
        app.add_routes(pages.routes)
        graphql.mount(app)
        app.router.add_route("*", "/{path:.*}", rest.dispatch)
        return app
