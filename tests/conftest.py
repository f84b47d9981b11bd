import httpx
import pytest

from tests.clock import ManualClock
from tests.world import open_world

pytest_plugins = ["tests.postgres"]


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture(scope="session")
def tls():
    """Loading the certificate store takes longer than most tests do."""
    return httpx.create_ssl_context()


@pytest.fixture
async def world(tmp_path, database_url, clock, tls):
    async with open_world(tmp_path, database_url, clock, tls) as world:
        yield world
