"""The GitHub App's identity, and a client for each of its installations."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, partial

import httpx
import jwt
import msgspec
from cachetools import LRUCache
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from bot.clock import Clock
from bot.github.client import Client, convert
from bot.github.credentials import Credential, Grant
from bot.github.errors import NotFound, Unauthorized
from bot.github.etags import EtagCache
from bot.github.exchange import Account
from bot.github.limits import RateLimits
from bot.github.pacing import Ledger, Pacer, Urgency

MAX_CACHED_INSTALLATIONS = 1024
CLOCK_DRIFT = timedelta(minutes=1)
JWT_LIFE = timedelta(minutes=10)  # The most that GitHub allows.
TOKEN_MARGIN = timedelta(minutes=5)  # A token handed to git must outlast a long fetch.


class _AccessToken(msgspec.Struct):
    token: str
    expires_at: datetime


class GitHubApp:
    def __init__(
        self,
        http: httpx.AsyncClient,
        clock: Clock,
        *,
        api_url: str,
        app_id: str,
        private_key: str,
        ledger_of: Callable[[int], Ledger] | None,  # Without it, writes are not paced.
    ) -> None:
        self.http = http
        self._clock = clock
        self._api_url = api_url.rstrip("/")
        self._app_id = app_id
        self._key = _load_key(private_key)
        self._ledger_of = ledger_of
        self._etags = EtagCache()
        self._installations: LRUCache[int, Client] = LRUCache(MAX_CACHED_INSTALLATIONS)
        # The app's own writes, such as minting tokens, create no content and need no pacing.
        self.client = self._client(Credential(clock, self._sign_jwt), self._etags)

    def installation(self, installation_id: int) -> Client:
        if installation_id not in self._installations:
            ledger_of = self._ledger_of
            self._installations[installation_id] = self._client(
                Credential(self._clock, partial(self._mint_token, installation_id)),
                self._etags.of(installation_id),
                Pacer(self._clock, ledger_of(installation_id)) if ledger_of else None,
            )
        return self._installations[installation_id]

    def as_caller(self, token: str) -> Client:
        async def grant() -> Grant:
            return Grant(token, renew_at=self._clock.now())

        return self._client(Credential(self._clock, grant), EtagCache())

    def _client(
        self, credential: Credential, etags: EtagCache, pacer: Pacer | None = None
    ) -> Client:
        limits = RateLimits(self._clock)
        return Client(
            Account(self.http, self._clock, self._api_url, credential, limits, pacer, etags)
        )

    async def _sign_jwt(self) -> Grant:
        issued = self._clock.now() - CLOCK_DRIFT
        expires = issued + JWT_LIFE
        claims = {"iss": self._app_id, "iat": issued, "exp": expires}
        return Grant(jwt.encode(claims, self._key, "RS256"), renew_at=expires - 2 * CLOCK_DRIFT)

    async def _mint_token(self, installation_id: int) -> Grant:
        try:
            answer = await self.client.write(
                "POST",
                "/app/installations/{id}/access_tokens",
                id=installation_id,
                urgency=Urgency.LANDING,
                repeatable=True,
            )
        except NotFound as error:
            # As NotFound, it would tell the caller that whatever it asked for does not exist.
            raise Unauthorized(f"The app has no installation {installation_id}") from error
        minted = convert(answer, _AccessToken)
        return Grant(minted.token, renew_at=minted.expires_at - TOKEN_MARGIN)


@cache  # Checking an RSA key takes 50 ms.
def _load_key(pem: str) -> RSAPrivateKey:
    problem = "The app's private key must be the unencrypted RSA key, in PEM, that GitHub issued"
    try:
        key = load_pem_private_key(pem.encode(), password=None)
    except (ValueError, TypeError) as error:
        raise ValueError(problem) from error
    if not isinstance(key, RSAPrivateKey):
        raise ValueError(problem)
    return key
