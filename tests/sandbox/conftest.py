import aiohttp
import httpx
import pytest
from aiohttp.test_utils import RawTestServer

from bot.sandbox import Sandbox
from handlers.playground import ROLES, manifest
from tests.contract.recorder import record
from tests.sandbox.driver import Client, Inbox, app_jwt


@pytest.fixture
async def github(tmp_path, clock):
    async with Sandbox(tmp_path / "github", manifest(), now=clock.now, recorder=record) as github:
        yield github


@pytest.fixture
async def repo(github):
    for login in ROLES:
        github.add_user(login)
    return await github.add_repository("acme/shop", files={"README.md": "shop\n"}, roles=ROLES)


@pytest.fixture
def installation(github, repo):
    return github.install("acme", [repo.full_name])


@pytest.fixture
async def client(github, installation):
    async with aiohttp.ClientSession() as session:
        yield lambda token: Client(session, github, token)


@pytest.fixture
def admin(github, client):
    return client(github.add_token("admin"))


@pytest.fixture
def writer(github, client):
    return client(github.add_token("writer"))


@pytest.fixture
def reader(github, client):
    return client(github.add_token("reader"))


@pytest.fixture
async def app(github, client, installation):
    path = f"/app/installations/{installation.id}/access_tokens"
    return client((await client(app_jwt(github)).ok("POST", path))["token"])


@pytest.fixture
async def browser(github, installation, tls):
    """No credentials, and no redirect is followed."""
    async with httpx.AsyncClient(base_url=github.api_url, verify=tls, trust_env=False) as http:
        yield http


@pytest.fixture
async def inbox(github, installation):
    inbox = Inbox(github)
    async with RawTestServer(inbox.receive) as server:
        github.webhook_url = str(server.make_url("/webhook"))
        yield inbox
