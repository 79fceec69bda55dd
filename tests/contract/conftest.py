"""The contract suite: every test here runs on every platform."""

import asyncio

import pytest

from gateway.simulators import PLATFORMS, simulator_for


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return request.param


@pytest.fixture(params=[name for name in PLATFORMS if simulator_for(name).has_groups])
async def group_world(request, start):
    return await start(request.param)


@pytest.fixture
async def world(start, platform):
    world = await start(platform)
    yield world
    await asyncio.sleep(31)  # A draft lapses by itself.
    assert not [room.id for room in world.sim.rooms.values() if room.pings]
    assert not [
        each for room in world.sim.rooms.values() for each in room.answers if each.streaming
    ]
