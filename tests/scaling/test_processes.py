"""Real `serve` processes, with the real lease times."""

import asyncio
import signal

import pytest

from tests.support.agent import text
from tests.support.clock import until
from tests.support.process import GatewayProcess
from tests.support.samples import numbered, numbered_in


@pytest.mark.realtime
async def test_a_paused_node_is_replaced_and_adds_nothing_when_it_wakes(
    start, shared, nats, tmp_path
):
    cluster = shared | {"THREADLINE_QUEUE_URL": nats.new_url()}
    world = await start("slack", THREADLINE_ROLE="ingress", **cluster)
    paused = GatewayProcess(tmp_path, world.environment(), "--role", "worker")
    try:
        await paused.start()
        world.agent.will(text(numbered(3000, start=1000), pause=0.1))
        world.agent.will(text(numbered(10)))
        await world.sim.say(room := world.sim.room(), "go")
        await until(lambda: len(numbered_in(room.text)) > 5)
        paused.process.send_signal(signal.SIGSTOP)
        world.settings["THREADLINE_ROLE"] = "all"
        await world.restart()
        await until(lambda: len(world.agent.runs) == 2)
        await world.settle()
        calls = len(world.sim.calls)
        paused.process.send_signal(signal.SIGCONT)
        await until(lambda: world.agent.runs[0].ended and "lost its lease" in paused.log)
        assert await asyncio.wait_for(paused.end(signal.SIGTERM), 60) == 0
    finally:
        await paused.close()
    assert len(world.sim.calls) == calls
    assert [numbered_in(message.text) for message in room.answers] == [numbered(10).split()]
