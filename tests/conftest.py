import asyncio
import itertools
from contextlib import AsyncExitStack

import pytest

from tests.support.clock import VirtualTimeLoop
from tests.support.world import World


def pytest_asyncio_loop_factories(config, item):
    if item.get_closest_marker("realtime"):
        return {"real": asyncio.new_event_loop}
    return {"virtual": VirtualTimeLoop}


@pytest.fixture
async def start(tmp_path):
    numbers = itertools.count()
    async with AsyncExitStack() as worlds:

        async def start_world(*platforms, **settings):
            world = World(tmp_path / f"data{next(numbers)}", platforms, settings)
            await worlds.enter_async_context(world)
            await world.start()
            return world

        yield start_world
