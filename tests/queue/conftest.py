import pytest

from tests.queue.bench import Bench


@pytest.fixture
def bench(world):
    return Bench(world)
