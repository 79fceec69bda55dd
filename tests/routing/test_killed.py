"""A real `threadline serve`, ended with SIGKILL."""

import asyncio

import pytest

from tests.routing.test_workflows import AGENTS, counts, flow
from tests.support.configured import FileWorld
from tests.support.process import GatewayProcess


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


@pytest.mark.realtime
async def test_a_workflow_killed_while_paused_and_again_in_a_step_repeats_no_finished_one(tmp_path):
    toml = flow(write='approval = "Write it?"')
    async with FileWorld(tmp_path, toml, ["telegram"], AGENTS, (), {}) as world:
        process, sim = GatewayProcess(tmp_path, world.environment()), world.sim
        sim.webhook_url, room = f"{process.url}/webhooks/telegram", sim.room()
        world.agents["sender"].will(100)
        try:
            await process.start()
            await sim.say(room, "go")
            await until(lambda: any(each.buttons for each in room.answers))
            assert await process.end() == -9
            assert counts(world) == [1, 0, 0]

            await process.start()
            prompt = [each for each in room.answers if each.buttons][-1]
            await sim.press(room, prompt, "Approve")
            await until(lambda: world.agents["sender"].runs)
            assert await process.end() == -9

            await process.start()
            await until(lambda: "(done) on go" in room.text)
        finally:
            await process.close()
    assert counts(world) == [1, 1, 2]
    assert "sender heard: writer heard: <finder heard: go> (done) on go" in room.text
