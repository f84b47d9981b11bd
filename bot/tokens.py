"""Callers' GitHub tokens. Only a digest of each is kept, and for a minute what GitHub said of it.

Anyone can send one. So a token pays for the questions about it, and until it has been seen to push,
it shares a fixed amount of room with all such guests.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TypeVar

from cachetools import LRUCache

from bot.app import App
from bot.github import callers, oauth
from bot.github.client import Client
from bot.github.errors import Rejected, Unauthorized, Unavailable
from bot.recent import MAX_KEPT, Recent
from bot.repo import ROLES_KEPT_FOR, Repo
from bot.seats import Seats

T = TypeVar("T")

MAX_GUESTS, MAX_GUESTS_OF_A_LOGIN = 512, 64  # Open requests, and likewise questions for GitHub.
ASKED_AT_ONCE = 16  # The app's own calls use the same pool of connections.

_FULL_NAME = re.compile(r"[\w-]{1,100}/(?!\.\.?$)[\w.-]{1,100}", re.ASCII)


class Tokens:
    def __init__(self, app: App) -> None:
        self.app = app
        self._answers = Recent(app.clock)  # Not the app's, which a flood would empty.
        self._pushers: LRUCache[bytes, bool] = LRUCache(MAX_KEPT)
        self._requests = Seats(MAX_GUESTS, MAX_GUESTS_OF_A_LOGIN)
        self._questions = Seats(MAX_GUESTS, MAX_GUESTS_OF_A_LOGIN)
        self._asking = asyncio.Semaphore(ASKED_AT_ONCE)

    @asynccontextmanager
    async def serving(self, token: "Token", login: str, repo: Repo) -> AsyncIterator[bool]:
        """Holds a seat for a guest's request, or raises Crowded. Gives whether it is a guest's."""
        is_guest = True
        with suppress(Unavailable):  # Reading goes on while git is down.
            is_guest = not await token.may_push(repo)
        with self._requests.taken(login) if is_guest else nullcontext():
            yield is_guest

    @asynccontextmanager
    async def turn_to_ask(self, guest: object) -> AsyncIterator[None]:
        """For a call to GitHub on a guest's behalf. Raises Crowded if too many wait for one."""
        with self._questions.taken(guest):
            async with self._asking:
                yield

    async def recall(self, digest: bytes, question: object, ask: Callable[[], Awaitable[T]]) -> T:
        async def ask_in_turn() -> T:
            async with nullcontext() if self._pushers.get(digest) else self.turn_to_ask(digest):
                return await ask()

        return await self._answers.recall((digest, question), ask_in_turn, ROLES_KEPT_FOR)

    def note_pusher(self, digest: bytes) -> None:
        self._pushers[digest] = True


@dataclass(frozen=True)
class Token:
    tokens: Tokens
    secret: str = field(repr=False)

    async def login(self) -> str | None:
        """None if GitHub rejects it. That is kept too: GitHub locks out who sends it often."""

        async def ask() -> str | None:
            try:
                return await callers.login(self._client())
            except (Unauthorized, Rejected):  # A suspended installation's gets a 403.
                return None

        return await self.tokens.recall(self._digest, "login", ask)

    async def repositories(self) -> list[int]:
        """Of a person who has signed in: those with Dibs to which they have been given access."""
        return await self.tokens.recall(
            self._digest, "repositories", lambda: oauth.repositories(self._client())
        )

    async def readable(self, full_name: str) -> Repo | None:
        """None too if Dibs is not there, so that nobody learns which private repositories exist."""
        if not _FULL_NAME.fullmatch(full_name):
            return None
        repo = await Repo.named(self.tokens.app, full_name)
        # GitHub is asked either way, or its delays and errors would tell the two apart.
        return repo if await self._reads(full_name, repo.id if repo else 0) else None

    async def may_read(self, repo: Repo) -> bool:
        return await self._reads(repo.record.full_name, repo.id)

    async def may_push(self, repo: Repo) -> bool:
        async def ask() -> bool:
            http = self.tokens.app.github.http
            if pushes := await callers.may_push(http, repo.record.clone_url, self.secret):
                self.tokens.note_pusher(self._digest)
            return pushes

        return await self.tokens.recall(self._digest, ("push", repo.id), ask)

    async def _reads(self, full_name: str, id: int) -> bool:
        return await self.tokens.recall(
            self._digest,
            ("read", full_name.lower(), id),
            lambda: callers.may_read(self._client(), full_name, id),
        )

    def _client(self) -> Client:
        return self.tokens.app.github.as_caller(self.secret)

    @property
    def _digest(self) -> bytes:
        return sha256(self.secret.encode()).digest()
