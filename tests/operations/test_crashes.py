"""Deaths at the worst moments, on the virtual clock."""

import asyncio

import pytest

from gateway.queue import workers
from gateway.simulators import PLATFORMS
from gateway.simulators.simulator import Fault
from tests.support.agent import text, tool
from tests.support.clock import until


@pytest.fixture
def mortal(start, monkeypatch):
    """A world whose restart is a death: nothing is put back, so each one costs an attempt."""
    monkeypatch.setattr(workers, "_put_back", lambda *_: None)
    return lambda platform: start(platform, THREADLINE_GRACE_SECONDS="0")


@pytest.mark.parametrize("platform", ["whatsapp", "messenger", "instagram"])
async def test_deaths_while_a_receipt_is_awaited_do_not_cost_the_answer(mortal, platform):
    world = await mortal(platform)
    world.sim.faults.append(Fault("hang"))
    room = world.sim.room()
    await world.sim.say(room, "hello")
    for _ in range(8):
        await asyncio.sleep(4)
        await world.restart()
    await world.settle()
    assert (room.text, len(world.agent.runs)) == ("You said: hello", 1)


@pytest.mark.parametrize("platform", ["slack", "webex"])
@pytest.mark.parametrize(("kind", "nth"), [("slow", 1), ("slow", 3), ("hang", 2), ("hang", 3)])
async def test_a_status_line_does_not_outlive_a_death_during_a_write(mortal, platform, kind, nth):
    world = await mortal(platform)
    world.sim.can_stream = False
    room, writes = await world.ask(), iter(range(1, 100))
    world.agent.will(tool("pay", seconds=5), text("Paid in full today.", pause=5))
    world.sim.faults.append(Fault(kind, when=lambda call: call.writes and next(writes) == nth))
    await world.sim.say(room, "pay")
    await until(lambda: any(call.fault for call in world.sim.calls))
    await world.restart()
    await world.settle()
    assert "retry" in room.answers[-1].text
    assert "⏳" not in room.text


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_run_that_dies_three_times_ends_in_a_notice(mortal, platform):
    world = await mortal(platform)
    world.agent.script = lambda run: [100]
    room = world.sim.room()
    await world.sim.say(room, "hello")
    for attempt in (1, 2, 3):
        await until(lambda attempt=attempt: len(world.agent.runs) == attempt)
        await world.restart()
    await world.settle()
    assert "Reference TL-" in room.text
    assert len(world.agent.runs) == 3
    assert await world.count("jobs WHERE state = 'failed'") == 1
