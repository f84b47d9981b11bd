"""Who is signed in.

A person's token lives only in their cookie, encrypted under a key that every process derives from
the client secret. The database holds just the session's id, so that signing out ends it everywhere.
"""

import hmac
import secrets
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import timedelta
from typing import Generic, TypeVar
from uuid import UUID, uuid4

import msgspec
from aiohttp import web
from cryptography.fernet import Fernet, InvalidToken

from bot.app import App
from bot.settings import Settings

T = TypeVar("T")

LIFE = timedelta(hours=8)  # As long as GitHub's token lasts.


class Session(msgspec.Struct, frozen=True):
    id: UUID
    token: str
    csrf: str

    def __repr__(self) -> str:
        return f"Session({self.id})"


@dataclass(frozen=True)
class Cookie(Generic[T]):
    """A value that the browser keeps, and can neither read nor forge."""

    app: App
    settings: Settings
    purpose: str
    kind: type[T]
    life: timedelta

    def read(self, request: web.Request) -> T | None:
        try:
            plain = self._cipher.decrypt_at_time(
                request.cookies.get(self._name, ""), int(self.life.total_seconds()), self._now
            )
            return msgspec.json.decode(plain, type=self.kind)
        except (InvalidToken, ValueError, msgspec.DecodeError):
            return None

    def write(self, response: web.StreamResponse, value: T) -> None:
        sealed = self._cipher.encrypt_at_time(msgspec.json.encode(value), self._now)
        self._set(response, sealed.decode(), self.life)

    def clear(self, response: web.StreamResponse) -> None:
        self._set(response, "", timedelta(0))

    def _set(self, response: web.StreamResponse, text: str, life: timedelta) -> None:
        # Not Strict, or it would not come along on the way back from GitHub.
        response.set_cookie(
            self._name,
            text,
            max_age=int(life.total_seconds()),
            httponly=True,
            samesite="Lax",
            secure=self._secure,
        )

    @property
    def _secure(self) -> bool:
        return self.settings.public_url.startswith("https:")

    @property
    def _name(self) -> str:
        """The prefix keeps a neighbouring subdomain from setting it."""
        return f"{'__Host-' if self._secure else ''}dibs-{self.purpose}"

    @property
    def _cipher(self) -> Fernet:
        key = hmac.digest(self.settings.client_secret.encode(), self._name.encode(), "sha256")
        return Fernet(urlsafe_b64encode(key))

    @property
    def _now(self) -> int:
        return int(self.app.clock.now().timestamp())


async def begin(app: App, token: str) -> Session:
    session, now = Session(uuid4(), token, secrets.token_urlsafe()), app.clock.now()
    await app.db.run(
        """WITH expired AS (DELETE FROM sessions WHERE expires_at <= $2)
           INSERT INTO sessions VALUES ($1, $3)""",
        *(session.id, now, now + LIFE),
    )
    return session


async def stands(app: App, session: Session) -> bool:
    sql = "SELECT true FROM sessions WHERE id = $1 AND expires_at > $2"
    return bool(await app.db.value(sql, session.id, app.clock.now()))


async def end(app: App, session: Session) -> None:
    await app.db.run("DELETE FROM sessions WHERE id = $1", session.id)
