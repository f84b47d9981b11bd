import asyncio
import json
from datetime import timedelta
from functools import cache

import httpx
import jwt
import msgspec
import pytest
import respx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from httpx import Response

from bot.github.app import GitHubApp
from bot.github.errors import (
    GitHubError,
    NotFound,
    RateLimited,
    Rejected,
    Unauthorized,
    Unavailable,
)
from bot.github.pacing import Urgency
from tests.clock import ManualClock
from tests.github.notebook import Notebook

API = "https://api.github.test"


class Issue(msgspec.Struct):
    number: int


@cache
def key():
    return rsa.generate_private_key(65537, 2048)


class GitHub:
    """The app, wired to a mock that mints tokens and otherwise answers as a test says."""

    def __init__(self, api_url=API, paced=True):
        self.clock = ManualClock()
        self.mock = respx.Router(base_url=api_url.rstrip("/"))
        self.mint = self.mock.post(path__regex=r"/access_tokens$").mock(side_effect=self._mint)
        self.http = httpx.AsyncClient(transport=httpx.MockTransport(self.mock.async_handler))
        pem = key().private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        self.app = GitHubApp(
            self.http,
            self.clock,
            api_url=api_url,
            app_id="12",
            private_key=pem.decode(),
            ledger_of=(lambda _: Notebook()) if paced else None,
        )
        self.client = self.app.installation(1)

    def answers(self, path, *responses):
        return self.mock.route(path=path).mock(side_effect=list(responses))

    def spent(self, minutes):
        reset = self.clock.now() + timedelta(minutes=minutes)
        return {"x-ratelimit-remaining": "0", "x-ratelimit-reset": f"{reset.timestamp():.0f}"}

    async def wait_asked_by(self, call):
        with pytest.raises(RateLimited) as limited:
            await call
        return (limited.value.retry_at - self.clock.now()).total_seconds()

    def read(self):
        return self.client.get("/issue", Issue)

    def write(self, **options):
        return self.client.write("POST", "/issue", {"a": 1}, urgency=Urgency.NOTICE, **options)

    def query(self):
        return self.client.query("query", dict)

    async def _mint(self, request):
        await asyncio.sleep(0)
        expiry = (self.clock.now() + timedelta(hours=1)).isoformat()
        return Response(201, json={"token": f"ghs_{self.mint.call_count}", "expires_at": expiry})


def ok(**headers):
    return Response(200, json={"number": 5}, headers=headers)


@pytest.fixture
def github():
    return GitHub()


async def test_the_jwt_follows_the_clock_and_is_reused(github):
    first = await github.app.client.token()
    unchecked = {"verify_iat": False, "verify_exp": False}
    now = github.clock.now().timestamp()
    claims = jwt.decode(first, key().public_key(), ["RS256"], options=unchecked)
    assert claims == {"iss": "12", "iat": now - 60, "exp": now + 540}
    github.clock.advance(minutes=6)
    assert await github.app.client.token() == first
    github.clock.advance(minutes=2)
    assert await github.app.client.token() != first


def test_a_bad_private_key_is_refused_at_once(github):
    with pytest.raises(ValueError, match="private key"):
        GitHubApp(
            github.http,
            github.clock,
            api_url=API,
            app_id="12",
            private_key="app.pem",
            ledger_of=None,
        )


async def test_one_token_serves_everyone_until_shortly_before_it_expires(github):
    tokens = await asyncio.gather(*(github.app.installation(1).token() for _ in range(5)))
    github.clock.advance(minutes=54)
    assert {*tokens, await github.client.token()} == {"ghs_0"}
    github.clock.advance(minutes=2)
    assert await github.client.token() == "ghs_1"
    assert await github.app.installation(2).token() == "ghs_2"


async def test_a_refused_token_is_replaced_once_and_never_shown(github):
    refusal = Response(401, json={"message": "Bad credentials: ghs_2"})
    route = github.answers("/issue", refusal, ok(), refusal, refusal)
    await github.write()
    with pytest.raises(Unauthorized, match=r"Bad credentials: \*\*\*"):
        await github.write()
    sent = [call.request.headers["authorization"] for call in route.calls]
    assert sent == ["Bearer ghs_0", "Bearer ghs_1", "Bearer ghs_1", "Bearer ghs_2"]


async def test_a_removed_installation_does_not_look_like_a_missing_issue(github):
    github.mint.mock(side_effect=[Response(404, json={"message": "Not Found"})])
    with pytest.raises(Unauthorized, match="no installation 1"):
        await github.read()


async def test_variables_are_escaped_and_the_version_is_pinned(github):
    route = github.mock.delete().respond(204)
    answer = await github.client.write(
        "DELETE", "/labels/{name}", name="claim:a/b ?#", urgency=Urgency.DISPLAY
    )
    assert answer is None
    assert route.calls.last.request.url.raw_path == b"/labels/claim%3Aa%2Fb%20%3F%23"
    assert route.calls.last.request.headers["x-github-api-version"] == "2022-11-28"


async def test_etags_are_kept_per_installation(github):
    route = github.answers("/issue", ok(etag='"v1"'), Response(304), ok())
    assert await github.read() == await github.read() == Issue(5)
    await github.app.installation(2).get("/issue", Issue)
    sent = [call.request.headers.get("if-none-match") for call in route.calls]
    assert sent == [None, '"v1"', None]


async def test_pages_are_read_as_they_are_needed(github):
    link = {"link": f'<{API}/runs?page=2>; rel="next"'}
    route = github.answers(
        "/runs",
        Response(200, json={"runs": [{"number": 1}]}, headers=link),
        Response(200, json={"runs": [{"number": 2}]}),
    )
    runs = github.client.each("/runs{?branch}", Issue, key="runs", branch="a+b&c")
    assert await anext(runs) == Issue(1)
    assert dict(route.calls.last.request.url.params) == {"branch": "a+b&c", "per_page": "100"}
    assert [run async for run in runs] == [Issue(2)]


async def test_a_full_last_page_is_never_read_conditionally(github):
    route = github.mock.get("/issues").respond(json=[{"number": 1}] * 100, headers={"etag": "v"})
    for _ in range(2):
        assert len([issue async for issue in github.client.each("/issues", Issue)]) == 100
    assert "if-none-match" not in route.calls.last.request.headers


@pytest.mark.parametrize("host", ["https://other.test", "http://api.github.test", f"{API}:8443"])
async def test_the_token_never_leaves_for_another_address(github, host):
    github.answers("/issue", Response(307, headers={"location": f"{host}/issue"}))
    github.answers("/list", Response(200, json=[], headers={"link": f'<{host}/2>; rel="next"'}))
    with pytest.raises(GitHubError, match="Not following"):
        await github.read()
    with pytest.raises(GitHubError, match="Not following"):
        await anext(github.client.each("/list", Issue))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
async def test_a_redirected_write_stays_a_write(github, status):
    github.answers("/issue", Response(status, headers={"location": "/moved"}))
    moved = github.answers("/moved", ok())
    await github.write()
    request = moved.calls.last.request
    assert (request.method, json.loads(request.content)) == ("POST", {"a": 1})


async def test_a_redirect_loop_ends(github):
    github.mock.get("/issue").respond(301, headers={"location": "/issue"})
    with pytest.raises(GitHubError, match="redirects"):
        await github.read()


@pytest.mark.parametrize(
    ("failure", "one_off_attempts"),
    [(Response(502, text="<html>"), 1), (httpx.ReadTimeout, 1), (httpx.ConnectError, 3)],
)
async def test_only_safe_requests_are_repeated(github, failure, one_off_attempts):
    route = github.answers("/issue", *[failure] * 9)
    attempts = []
    for call in (github.read(), github.write(repeatable=True), github.write()):
        with pytest.raises(Unavailable):
            await call
        attempts.append(route.call_count - sum(attempts))
    assert attempts == [3, 3, one_off_attempts]


async def test_a_retry_can_succeed(github):
    github.answers("/issue", Response(500), httpx.ReadError, ok())
    assert await github.read() == Issue(5)


INVALID = {"message": "Invalid", "errors": [{"field": "name", "code": "already_exists"}, "Long"]}
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize(
    ("response", "error", "wording"),
    [
        (Response(404, json={"message": "Not Found"}), NotFound, "Not Found"),
        (Response(410, text="<html>"), NotFound, "Gone"),
        (Response(403, json={"message": "Not accessible"}), Rejected, "Not accessible"),
        (Response(422, json=INVALID), Rejected, "Invalid: name already_exists; Long"),
        (Response(200, text='{"numb', headers=JSON), Unavailable, "not JSON"),
        (Response(200, json={"number": "five"}), GitHubError, "unexpected shape.*number"),
    ],
)
async def test_failures_are_sorted_and_explained(github, response, error, wording):
    github.answers("/issue", response)
    with pytest.raises(error, match=wording) as failure:
        await github.read()
    assert type(failure.value) is error


@pytest.mark.parametrize("status", [403, 429])
async def test_a_secondary_limit_stops_all_of_one_installations_requests(github, status):
    route = github.answers("/issue", Response(status, headers={"retry-after": "30"}), ok(), ok())
    reserve = github.client.reserve(1, Urgency.LANDING)
    for call in (github.write(), github.read(), github.query(), reserve):
        assert await github.wait_asked_by(call) == 30
    assert route.call_count == 1
    assert await github.app.installation(2).get("/issue", Issue) == Issue(5)
    github.clock.advance(seconds=30)
    assert await github.read() == Issue(5)


async def test_a_limit_with_no_end_given_backs_off_more_each_time(github):
    github.mock.get("/issue").respond(403, json={"message": "A secondary rate limit was hit"})
    waits = []
    for quiet in (0, 0, 3600, 0):
        waits.append(await github.wait_asked_by(github.read()))
        github.clock.advance(seconds=waits[-1] + quiet)
    assert waits == [60, 120, 240, 60]


async def test_a_spent_rest_budget_leaves_graphql_alone(github):
    github.answers("/issue", ok(**github.spent(minutes=10)))
    github.answers("/graphql", Response(200, json={"data": {"a": 1}}))
    await github.read()
    assert await github.wait_asked_by(github.read()) == 600
    assert await github.query() == {"a": 1}


async def test_a_graphql_limit_comes_as_a_200_and_leaves_rest_alone(github):
    errors = [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]
    github.answers("/graphql", Response(200, json={"errors": errors}, headers=github.spent(5)))
    github.answers("/issue", ok())
    assert [await github.wait_asked_by(github.query()) for _ in range(2)] == [300, 300]
    assert await github.read() == Issue(5)


async def test_a_missing_alias_is_just_null(github):
    data = {"repository": {"a": {"number": 1}, "b": None}}
    answer = {"data": data, "errors": [{"type": "NOT_FOUND", "message": "No issue 2"}]}
    route = github.answers("/graphql", Response(200, json=answer))
    assert await github.client.query("query", dict, query="is:open") == data
    assert json.loads(route.calls.last.request.content)["variables"] == {"query": "is:open"}


@pytest.mark.parametrize(
    ("data", "detail", "error"),
    [
        ({"repository": None}, {"type": "NOT_FOUND", "message": "No repository"}, NotFound),
        ({"repository": {}}, {"type": "FORBIDDEN", "message": "Not accessible"}, Rejected),
        (None, {"message": "No such field"}, Rejected),
        (None, {"message": "Something went wrong while executing your query"}, Unavailable),
    ],
)
async def test_other_graphql_errors_raise(github, data, detail, error):
    github.answers("/graphql", Response(200, json={"data": data, "errors": [detail]}))
    with pytest.raises(error, match=detail["message"]) as failure:
        await github.query()
    assert type(failure.value) is error


async def test_enterprise_server_addresses():
    github = GitHub("https://git.corp.test/api/v3/")
    github.answers("/issue", ok())
    github.mock.routes.add(
        respx.Route(url="https://git.corp.test/api/graphql").respond(json={"data": {"a": 1}})
    )
    assert await github.read() == Issue(5)
    assert await github.query() == {"a": 1}


@pytest.mark.parametrize(("paced", "seconds"), [(True, 2), (False, 0)])
async def test_only_writes_are_paced(paced, seconds):
    github = GitHub(paced=paced)
    github.answers("/issue", *[ok()] * 6)
    start = github.clock.now()
    for _ in range(3):
        await github.write()
        await github.read()
    assert github.clock.now() - start == timedelta(seconds=seconds)
