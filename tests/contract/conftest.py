"""The contract suite: every test here runs on every platform."""

import pytest

from gateway.simulators import PLATFORMS


@pytest.fixture(params=PLATFORMS)
def platform(request):
    return request.param


@pytest.fixture
async def world(start, platform):
    world = await start(platform)
    yield world
    assert not [room.id for room in world.sim.rooms.values() if room.pings]
    assert not [
        each for room in world.sim.rooms.values() for each in room.answers if each.streaming
    ]
