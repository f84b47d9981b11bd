"""The web application flow, by which a user lets the app act for them."""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from yarl import URL

from bot.sandbox.caller import Caller
from bot.sandbox.codes import Codes
from bot.sandbox.errors import ApiError
from bot.sandbox.hub import Hub
from bot.sandbox.identities import Account, App
from bot.sandbox.manifest import is_loopback
from bot.sandbox.model import Json

CODE_LIFE = timedelta(minutes=10)
TOKEN_LIFE = timedelta(hours=8)
REFRESH_LIFE = timedelta(days=184)
_ERRORS = {
    "access_denied": "The user has denied your application access.",
    "bad_refresh_token": "The refresh token passed is incorrect or expired.",
    "bad_verification_code": "The code passed is incorrect or expired.",
    "incorrect_client_credentials": "The client_id and/or client_secret passed are incorrect.",
    "redirect_uri_mismatch": "The redirect_uri MUST match the registered callback URL for this "
    "application.",
    "unsupported_grant_type": "The grant type is not supported.",
}


@dataclass(frozen=True)
class _Grant:
    app: App
    user: Account
    callback: str
    challenge: str | None


class OAuth:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._codes: Codes[_Grant] = Codes(hub.now, CODE_LIFE)
        self._refresh_tokens: Codes[tuple[_Grant, str]] = Codes(hub.now, REFRESH_LIFE, "ghr_")
        self._grants: set[_Grant] = set()

    def callback(self, query: Mapping[str, str]) -> str:
        """Where the answer to a request for authorization goes. Raises if the request is bad."""
        app = self._hub.app
        if query.get("client_id") != app.client_id:
            raise ApiError(404, "No app has this client_id.")
        if "code_challenge" in query and query.get("code_challenge_method") != "S256":
            raise ApiError(400, "The code_challenge_method must be S256.")
        registered = app.manifest.callback_urls if app.manifest else []
        url = query.get("redirect_uri") or next(iter(registered), "")
        if not (url in registered if app.manifest else is_loopback(url)):
            raise ApiError(400, "The redirect_uri is not associated with this application.")
        return url

    def authorize(self, query: Mapping[str, str], user: Account | None) -> str:
        """The address that the browser is sent to. With no user, the request was cancelled."""
        callback, answer = self.callback(query), _error("access_denied")
        if user:
            grant = _Grant(self._hub.app, user, callback, query.get("code_challenge"))
            self._grants.add(grant)
            answer = {"code": self._codes.issue(grant)}
        return redirection(callback, answer, query.get("state"))

    def exchange(self, fields: Mapping[str, str]) -> Json:
        """Tokens for a code or a refresh token, or else an error."""
        app = self._hub.app
        client = fields.get("client_id"), fields.get("client_secret")
        if client != (app.client_id, app.client_secret):
            return _error("incorrect_client_credentials")
        match fields.get("grant_type"):
            case None | "authorization_code":
                return self._redeem(fields)
            case "refresh_token":
                return self._refresh(fields.get("refresh_token", ""))
        return _error("unsupported_grant_type")

    def revoke(self, user: Account) -> None:
        self._grants = {grant for grant in self._grants if grant.user is not user}
        self._hub.revoke(lambda caller: caller.account is user and bool(caller.app_installation))
        self._hub.tell_app("github_app_authorization", user, action="revoked")

    def _redeem(self, fields: Mapping[str, str]) -> Json:
        grant = self._codes.redeem(fields.get("code", ""))
        if not grant or not self._stands(grant):
            return _error("bad_verification_code")
        if grant.challenge not in (None, _challenge(fields.get("code_verifier", ""))):
            return _error("bad_verification_code")
        if fields.get("redirect_uri", grant.callback) != grant.callback:
            return _error("redirect_uri_mismatch")
        return self._tokens(grant)

    def _refresh(self, refresh_token: str) -> Json:
        grant, old_token = self._refresh_tokens.redeem(refresh_token) or (None, "")
        if not grant or not self._stands(grant):
            return _error("bad_refresh_token")
        self._hub.tokens.pop(old_token, None)
        return self._tokens(grant)

    def _stands(self, grant: _Grant) -> bool:
        return grant in self._grants and grant.app is self._hub.app

    def _tokens(self, grant: _Grant) -> Json:
        hub = self._hub
        expiry = hub.now() + TOKEN_LIFE
        caller = Caller(grant.user, app_installation=hub.installation_on, expires_at=expiry)
        token = hub.issue_token(caller)
        return {
            "access_token": token,
            "expires_in": int(TOKEN_LIFE.total_seconds()),
            "refresh_token": self._refresh_tokens.issue((grant, token)),
            "refresh_token_expires_in": int(REFRESH_LIFE.total_seconds()),
            "scope": "",
            "token_type": "bearer",
        }


def redirection(url: str, answer: Json, state: str | None) -> str:
    return str(URL(url).update_query({**answer, "state": state} if state else answer))


def _challenge(verifier: str) -> str:
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).decode().rstrip("=")


def _error(name: str) -> Json:
    page = "https://docs.github.com/apps"
    return {"error": name, "error_description": _ERRORS[name], "error_uri": page}
