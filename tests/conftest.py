import asyncio
import gc
import itertools
import random
import signal
from contextlib import AsyncExitStack

import pytest

from tests.support.clock import VirtualTimeLoop
from tests.support.world import World

pytest_plugins = ["tests.support.hangs", "tests.support.shortcuts"]


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the commands that tests interrupt would too.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # With the agent frameworks loaded, a full collection stops a real-time test for a second.
    gc.set_threshold(20_000, 10, 100)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, because the real-time tests mostly wait."""
    return min((yield) + 1, 8)


def pytest_asyncio_loop_factories(config, item):
    if item.get_closest_marker("realtime"):
        return {"real": asyncio.new_event_loop}
    return {"virtual": VirtualTimeLoop}


@pytest.fixture(autouse=True)
def same_luck_every_time(request):
    random.seed(request.node.nodeid)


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
