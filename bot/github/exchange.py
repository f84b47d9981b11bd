"""One call to GitHub's API, with the redirects, retries and new token that it may take."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

import httpx
from gidgethub.abc import CACHE_TYPE, GitHubAPI
from gidgethub.sansio import accept_format

from bot import takeover
from bot.clock import Clock
from bot.github.answers import Complaint
from bot.github.credentials import Credential
from bot.github.errors import GitHubError, NotFound, Rejected, Unauthorized, Unavailable
from bot.github.etags import EtagCache
from bot.github.limits import Budget, RateLimits
from bot.github.pacing import Pacer, Urgency

API_VERSION = "2022-11-28"  # The next one drops `merge_commit_sha`.
TIMEOUT = httpx.Timeout(20, connect=5)  # GitHub itself gives up on a request after 10 s.
BACKOFFS = (timedelta(seconds=0.5), timedelta(seconds=2))
MAX_REDIRECTS = 5
_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


@dataclass(frozen=True)
class Account:
    """What all the calls of one installation, or of the app itself, share."""

    http: httpx.AsyncClient
    clock: Clock
    api_url: str
    credential: Credential
    limits: RateLimits
    pacer: Pacer | None
    etags: EtagCache


class Exchange(GitHubAPI):
    """gidgethub builds requests and decodes successes; failures are settled before it sees them."""

    def __init__(
        self,
        account: Account,
        budget: Budget,
        *,
        urgency: Urgency | None = None,
        repeatable: bool = True,
    ) -> None:
        cache = cast(CACHE_TYPE, account.etags)
        super().__init__("dibs", cache=cache, base_url=account.api_url)
        self._account = account
        self._budget = budget
        self._urgency = urgency
        self._repeatable = repeatable

    async def call(
        self, method: str, url: str, body: Mapping[str, Any] | None = None
    ) -> tuple[Any, str | None]:
        """The decoded answer, and the address of its next page."""
        content = b"" if body is None else dict(body)
        try:
            data, next_page, _ = await self._make_request(
                method, url, None, content, accept_format()
            )
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise Unavailable(f"{method} {url}: the answer is not JSON") from error
        return data, next_page

    async def sleep(self, seconds: float) -> None:
        clock = self._account.clock
        await clock.sleep_until(clock.now() + timedelta(seconds=seconds))

    async def _request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes = b""
    ) -> tuple[int, Mapping[str, str], bytes]:
        target = httpx.URL(url)
        for _ in range(MAX_REDIRECTS + 1):
            self._require_own_host(target)
            response = await self._persist(method, target, headers, body)
            if response.is_success or response.status_code == 304:
                return response.status_code, response.headers, response.content
            # A 303 says that the request was carried out, so it must not be repeated.
            if response.status_code == 303 or not response.has_redirect_location:
                raise GitHubError(f"{method} {target.path}: unexpected {response.status_code}")
            # httpx would follow a 301 or 302 too, but turn a write into a GET.
            target = target.join(response.headers["location"])
        raise GitHubError(f"{method} {url}: more than {MAX_REDIRECTS} redirects")

    def _require_own_host(self, url: httpx.URL) -> None:
        own = httpx.URL(self.base_url)
        if (url.scheme, url.netloc) != (own.scheme, own.netloc):
            raise GitHubError(
                f"Not following a link to {url.scheme}://{url.netloc.decode()}: "
                f"credentials go only to {self.base_url}"
            )

    async def _persist(
        self, method: str, url: httpx.URL, headers: Mapping[str, str], body: bytes
    ) -> httpx.Response:
        """Send the request until it gets a definite answer, as far as a repeat is safe."""
        account = self._account
        backoffs = list(BACKOFFS)
        renewed = False
        while True:
            token = await self._clearance()
            try:
                response = await account.http.request(
                    method,
                    url,
                    headers={
                        **headers,
                        "authorization": f"Bearer {token}",
                        "x-github-api-version": API_VERSION,
                    },
                    content=body,
                    timeout=TIMEOUT,
                    follow_redirects=False,
                )
            except httpx.RequestError as error:
                trouble = repr(error).replace(token, "***")
                may_repeat = self._repeatable or isinstance(error, _NEVER_LEFT)
            else:
                if response.status_code == 401 and not renewed:
                    account.credential.discard(token)
                    renewed = True
                    continue
                if not response.is_server_error:
                    self._raise_refusal(response, token)
                    return response
                trouble = f"GitHub answered {response.status_code}"
                may_repeat = self._repeatable
            if not (may_repeat and backoffs):
                raise Unavailable(f"{method} {url.path}: {trouble}")
            await self.sleep(backoffs.pop(0).total_seconds())

    async def _clearance(self) -> str:
        """Wait until a request may go, and return the token to send with it."""
        account = self._account
        account.limits.check(self._budget)
        token = await account.credential.token()
        if account.pacer and self._urgency is not None:
            await account.pacer.take_turn(self._urgency)
        account.limits.check(self._budget)  # Another call may have met a limit meanwhile.
        takeover.require_timely(account.clock.now())
        return token

    def _raise_refusal(self, response: httpx.Response, token: str) -> None:
        complaint = ""
        if response.is_client_error or self._budget == "graphql":  # GraphQL fails with a 200.
            complaint = str(Complaint.of(response)).replace(token, "***")
        self._account.limits.observe(self._budget, response, complaint)
        if response.status_code == 401:
            raise Unauthorized(complaint)
        if response.is_client_error:
            refusal = NotFound if response.status_code in (404, 410) else Rejected
            raise refusal(response.status_code, complaint or response.reason_phrase)
