import gc
import os

import httpx
import pytest
import uvloop

from tests.clock import ManualClock
from tests.world import open_world

pytest_plugins = ["tests.postgres"]


def pytest_asyncio_loop_factories():
    return {"uvloop": uvloop.new_event_loop}


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since some tests mostly wait for other programs."""
    return (os.cpu_count() or 1) + 1


def pytest_collection_finish():
    gc.freeze()  # Or each collection walks through all that has been imported.
    gc.set_threshold(20_000)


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
