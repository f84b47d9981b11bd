"""A caller's GitHub token. Only its digest and what GitHub said of it are kept, for a minute."""

from dataclasses import dataclass, field
from hashlib import sha256

from bot.app import App
from bot.github import callers
from bot.github.client import Client
from bot.github.errors import Unauthorized
from bot.repo import ROLES_KEPT_FOR, Repo


@dataclass(frozen=True)
class Token:
    app: App
    secret: str = field(repr=False)

    async def login(self) -> str | None:
        """None if GitHub rejects it. That is kept too: GitHub locks out who sends it often."""

        async def ask() -> str | None:
            try:
                return await callers.login(self._client())
            except Unauthorized:
                return None

        return await self.app.recall(self._key("login"), ask, ROLES_KEPT_FOR)

    async def may_read(self, repo: Repo) -> bool:
        return await self.app.recall(
            self._key("read", repo.id),
            lambda: callers.may_read(self._client(), repo.record.full_name, repo.id),
            ROLES_KEPT_FOR,
        )

    async def may_push(self, repo: Repo) -> bool:
        return await self.app.recall(
            self._key("push", repo.id),
            lambda: callers.may_push(self.app.github.http, repo.record.clone_url, self.secret),
            ROLES_KEPT_FOR,
        )

    def _client(self) -> Client:
        return self.app.github.as_caller(self.secret)

    def _key(self, *question: object) -> object:
        return sha256(self.secret.encode()).digest(), *question
