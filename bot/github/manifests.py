"""The last step of GitHub's manifest flow, and the only call that needs no credentials."""

from urllib.parse import quote

import httpx
import msgspec

from bot.github.errors import GitHubError, Rejected, Unavailable
from bot.github.exchange import API_VERSION, TIMEOUT


class NewApp(msgspec.Struct, frozen=True):
    id: int
    html_url: str
    pem: str
    client_id: str
    client_secret: str
    webhook_secret: str | None = None

    def __repr__(self) -> str:
        return f"NewApp(id={self.id})"


async def convert(http: httpx.AsyncClient, api_url: str, code: str) -> NewApp:
    """The code is as good as the app's key, so no error quotes it."""
    try:
        response = await http.post(
            f"{api_url}/app-manifests/{quote(code, safe='')}/conversions",
            headers={"accept": "application/vnd.github+json", "x-github-api-version": API_VERSION},
            timeout=TIMEOUT,
        )
    except httpx.RequestError as error:
        raise Unavailable(f"{api_url} did not answer ({type(error).__name__})") from None
    if response.is_client_error:
        raise Rejected(response.status_code, response.reason_phrase)
    if not response.is_success:
        raise Unavailable(f"{api_url} answered {response.status_code}")
    try:
        return msgspec.json.decode(response.content, type=NewApp)
    except msgspec.DecodeError:
        raise GitHubError(f"{api_url} did not answer with an app") from None
