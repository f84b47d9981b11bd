"""The sandbox itself: its server, and the set-up that GitHub offers no API for."""

import socket
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.sandbox import access, git_http, graphql, rest
from bot.sandbox.background import Background
from bot.sandbox.caller import Caller
from bot.sandbox.ci.runner import CI
from bot.sandbox.context import HUB, LIMITS, RUNNER
from bot.sandbox.gateway import Gateway
from bot.sandbox.git import HEADS
from bot.sandbox.hub import Hub
from bot.sandbox.model import Account, Installation, Repository
from bot.sandbox.recording import Exchange
from bot.sandbox.shapes import accounts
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
        self.calls = self._gateway.calls
        self.ci = CI(self, self._background)
        self.listeners += [self._webhooks.hear, self.ci.hear]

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
        """Where deliveries go. While it is None they are dropped."""
        return self._webhooks.url

    @webhook_url.setter
    def webhook_url(self, url: str | None) -> None:
        self._webhooks.url = url

    @property
    def busy(self) -> bool:
        return self._background.busy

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
        if self.repository(full_name):
            raise ValueError(f"{full_name} already exists")
        if unknown := set((roles or {}).values()).difference(access.ROLES):
            raise ValueError(f"{unknown.pop()!r} is not one of the roles {access.ROLES}")
        members = {self._known(login): role for login, role in (roles or {}).items()}
        login, name = full_name.split("/")
        owner = self.add_account(login, "Organization")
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
        account = self._known(login)
        chosen = None
        if repositories is not None:
            chosen = [self.repositories[name.lower()] for name in repositories]
        installation = next((i for i in self.installations.values() if i.account is account), None)
        if installation is None:
            permissions = dict(self.app.permissions)
            number = self.next_id()
            installation = Installation(number, self.app, account, chosen, permissions, self.now())
            self.installations[number] = installation
            covered = self._covered(installation)
            self._tell("installation", "created", installation, repositories=covered)
            return installation
        before = self._covered(installation)
        installation.repositories = chosen
        after = self._covered(installation)
        added, removed = (
            [r for r in after if r not in before],
            [r for r in before if r not in after],
        )
        for action, adding, removing in (("added", added, []), ("removed", [], removed)):
            if adding or removing:
                self._tell(
                    "installation_repositories",
                    action,
                    installation,
                    repository_selection=installation.selection,
                    repositories_added=adding,
                    repositories_removed=removing,
                    requester=None,
                )
        return installation

    def uninstall(self, installation: Installation) -> None:
        del self.installations[installation.id]
        self.tokens = {t: c for t, c in self.tokens.items() if c.installation is not installation}
        self._tell(
            "installation", "deleted", installation, repositories=self._covered(installation)
        )

    def _known(self, login: str) -> Account:
        if not (account := self.account(login)):
            raise ValueError(f"There is no account {login!r}; call add_user first")
        return account

    def _covered(self, installation: Installation) -> list[dict[str, Any]]:
        covered = filter(installation.covers, self.repositories.values())
        return [accounts.repository_name(repo) for repo in covered]

    def _tell(self, event: str, action: str, installation: Installation, **details: Any) -> None:
        about = accounts.installation(installation)
        payload = {"action": action, "installation": about, "sender": about["account"], **details}
        self._webhooks.send(event, payload)

    def _application(self) -> web.Application:
        @web.middleware
        async def gateway(request: web.Request, handler: Handler) -> web.StreamResponse:
            if (request.match_info.route.name or "").startswith("git."):
                return await handler(request)
            return await self._gateway.serve(request, handler)

        app = web.Application(middlewares=[gateway], client_max_size=_LARGEST_REQUEST)
        app[HUB], app[RUNNER], app[LIMITS] = self, self.ci, self._gateway.limits
        app.add_routes(git_http.routes)
        graphql.mount(app)
        app.router.add_route("*", "/{path:.*}", rest.dispatch)
        return app
