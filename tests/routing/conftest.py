from contextlib import AsyncExitStack

import pytest

from tests.support.configured import FileWorld


@pytest.fixture
async def serve(tmp_path):
    """`await serve(toml, "slack", agents=["a", "b"])`: see `FileWorld`."""
    async with AsyncExitStack() as stack:

        async def start(text, *platforms, agents=(), bots=(), **settings):
            world = FileWorld(tmp_path, text, platforms or ["telegram"], agents, bots, settings)
            await stack.enter_async_context(world)
            await world.start()
            return world

        yield start
