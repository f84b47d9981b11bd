from contextlib import AsyncExitStack

import httpx
import pytest

from tests.dashboard.visitor import Visitor


@pytest.fixture
async def visit(world, tls):
    """Makes a visitor with cookies of their own, who is signed in if they have a login."""
    async with AsyncExitStack() as stack:

        async def visit(login=None):
            http = httpx.AsyncClient(verify=tls, trust_env=False)
            visitor = Visitor(world, await stack.enter_async_context(http))
            if login:
                await visitor.sign_in(login)
            return visitor

        yield visit
