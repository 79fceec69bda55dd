from contextlib import AsyncExitStack

import pytest

from tests.support.api import TOKEN, Client


@pytest.fixture
async def open_api(start):
    """Like `start`, but with the API on. Gives a client, which has `.world` and `.agent`."""
    async with AsyncExitStack() as stack:

        async def open_one(*platforms, **settings):
            world = await start(*platforms, THREADLINE_API_TOKEN=TOKEN, **settings)
            return await stack.enter_async_context(Client(world))

        yield open_one


@pytest.fixture
async def api(open_api):
    return await open_api()
