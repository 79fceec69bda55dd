"""A crowded process reads each agent once for an update, which must cost nobody anything."""

import asyncio
import time

import pytest

from runtime.tap import CROWD
from tests.support.agent import text, tool
from tests.support.clock import until

WORDS = [f"w{number}" for number in range(60)]
PAUSE = 0.05


async def crowded(start, platform):
    """With enough silent runs open that the next one is in a crowd."""
    world = await start(
        platform, THREADLINE_GRACE_SECONDS="0", **{f"{platform.upper()}_RATE_SCALE": "100"}
    )
    world.sim.quotas = False
    world.agent.script = lambda run: [100]
    await asyncio.gather(*(world.sim.say(world.sim.room(), "wait") for _ in range(CROWD)))
    await until(lambda: len(world.agent.runs) == CROWD)
    return world


@pytest.mark.parametrize("platform", ["slack", "telegram"])
async def test_each_update_holds_the_latest_word_and_the_end_is_not_delayed(start, platform):
    world, written = await crowded(start, platform), []

    def script(run):
        for step in text(" ".join(WORDS), pause=PAUSE):
            if isinstance(step, dict) and "delta" in step:
                written.append(time.time())
            yield step

    world.agent.script, room = script, world.sim.room()
    await world.sim.say(room, "hello")
    [growing] = await until(lambda: room.answers)
    await until(lambda: not room.answers[-1].streaming)
    assert room.text.split() == WORDS
    assert len(growing.versions) >= 4
    for at, body in growing.versions:
        assert at - written[len(body.split()) - 1] < 3 * PAUSE
    assert room.answers[-1].versions[-1][0] - written[-1] < 3 * PAUSE


async def test_a_first_tool_call_is_stored_within_a_second_though_the_platform_stalls(start):
    world = await crowded(start, "slack")
    world.sim.latency = 20
    world.agent.will(text("Let me look", pause=0.1), tool("search", seconds=60))
    await world.sim.say(world.sim.room(), "hello")
    await until(lambda: len(world.agent.runs) > CROWD)
    await asyncio.sleep(1.1)
    assert await world.count("memory WHERE key LIKE 'uses tools%'") == 1
