"""Signing a person in through GitHub's web flow, and what their token can see."""

from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import urlencode

import httpx
import msgspec

from bot.github.client import Client
from bot.github.errors import Rejected, Unavailable
from bot.github.exchange import TIMEOUT


class _Answer(msgspec.Struct):
    access_token: str = ""
    error: str = "no token"


class _Identified(msgspec.Struct):
    id: int


@dataclass(frozen=True)
class WebFlow:
    web_url: str
    client_id: str
    client_secret: str = field(repr=False)
    callback: str

    def address(self, state: str, verifier: str) -> str:
        """Where to send the person. Only who knows the verifier can redeem the code (PKCE)."""
        query = {
            "client_id": self.client_id,
            "redirect_uri": self.callback,
            "state": state,
            "code_challenge": urlsafe_b64encode(sha256(verifier.encode()).digest()).rstrip(b"="),
            "code_challenge_method": "S256",
        }
        return f"{self.web_url}/login/oauth/authorize?{urlencode(query)}"

    async def redeem(self, http: httpx.AsyncClient, code: str, verifier: str) -> str:
        """The person's token. GitHub refuses with a 200 that names an error."""
        try:
            response = await http.post(
                f"{self.web_url}/login/oauth/access_token",
                data={
                    "client_id": self.client_id,
                    "client_secret": self.client_secret,
                    "redirect_uri": self.callback,
                    "code": code,
                    "code_verifier": verifier,
                },
                headers={"Accept": "application/json"},
                timeout=TIMEOUT,
            )
            answer = msgspec.json.decode(response.content, type=_Answer)
        except (httpx.RequestError, msgspec.DecodeError) as error:
            raise Unavailable(f"Signing in: {type(error).__name__}") from None
        if response.is_server_error:
            raise Unavailable(f"Signing in: GitHub answered {response.status_code}")
        if not answer.access_token:
            raise Rejected(response.status_code, answer.error)
        return answer.access_token


async def repositories(person: Client) -> list[int]:
    """Those with the app installed to which the person has been given access."""
    path = "/user/installations/{id}/repositories"
    return [
        repository.id
        async for installation in person.each(
            "/user/installations", _Identified, key="installations"
        )
        async for repository in person.each(
            path, _Identified, key="repositories", id=installation.id
        )
    ]
