"""A restart with no grace period cuts replies off where they stand, as a crash does."""

import asyncio

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import text, tool
from tests.support.samples import long_answer, numbered, numbered_in


@pytest.fixture(params=[False, True], ids=["direct", "group"])
async def scene(request, start, platform):
    world = await start(platform, THREADLINE_GRACE_SECONDS="0")
    room = world.sim.room(group=request.param and world.sim.has_groups)
    yield world, room
    await asyncio.sleep(31)
    assert not room.typing
    assert not any(message.streaming for message in room.answers)


async def test_a_harmless_run_is_repeated_and_replaces_its_half_written_message(scene):
    world, room = scene
    world.agent.will(text(numbered(100, start=1000), pause=0.3))
    world.agent.will(text(numbered(30), pause=0.3))
    await world.sim.say(room, "go")
    await asyncio.sleep(8)
    await world.restart()
    await world.settle()
    assert [numbered_in(message.text) for message in room.answers] == [numbered(30).split()]
    first, second = world.agent.runs
    assert first["messages"] == second["messages"]


async def test_a_run_that_used_a_tool_is_repeated_only_when_asked(scene):
    world, room = scene
    world.agent.will(text("Paying now.", pause=1), tool("pay", seconds=100))
    await world.sim.say(room, "pay the bill")
    await asyncio.sleep(12)
    await world.restart()
    await world.settle()
    assert len(world.agent.runs) == 1
    assert "retry" in room.answers[-1].text
    assert "⏳" not in room.text
    await world.ask("/retry", room)
    assert "pay the bill" in world.agent.runs[1].text


async def test_a_completed_answer_is_delivered_from_the_store(scene):
    world, room = scene
    answer = long_answer(45_000)
    world.agent.will(tool("pay"), text(answer, size=5000))
    world.sim.faults.append(Fault("throttle", times=1000, seconds=20))
    await world.sim.say(room, "go")
    await asyncio.sleep(5)
    await world.stop()
    world.sim.faults.clear()
    await world.start()
    await world.settle(3600)
    assert numbered_in(room.text) == numbered_in(answer)
    assert len(world.agent.runs) == 1


async def test_a_deploy_lets_the_reply_finish_and_leaves_the_rest(start, platform):
    world = await start(platform)
    world.agent.will(text(numbered(30), pause=0.3))
    room = world.sim.room()
    await world.sim.say(room, "first")
    await asyncio.sleep(3)
    stopping = asyncio.create_task(world.stop())
    await asyncio.sleep(1)
    assert (await world.sim.say(room, "second")).status == 200
    await stopping
    assert numbered_in(room.text) == numbered(30).split()
    assert len(world.agent.runs) == 1
    await world.start()
    await world.settle()
    assert "You said: second" in room.text
    assert len(world.agent.runs) == 2


async def test_a_reply_that_showed_only_progress_leaves_no_empty_message(start):
    world = await start("teams", THREADLINE_GRACE_SECONDS="0")
    world.agent.will(tool("pay", seconds=100))
    room = world.sim.room()
    await world.sim.say(room, "pay the bill")
    await asyncio.sleep(5)
    await world.restart()
    await world.settle()
    assert ["restarted" in message.text for message in room.answers] == [True]
