import asyncio
import math

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import text
from tests.support.samples import numbered, numbered_in

ANSWER = numbered(40)
STATE_THEIR_WAIT = ("slack", "teams", "telegram", "webex")


def doubtful_sends(world):
    labels = {"account": world.sim.name}
    registry = world.gateway.metrics.registry
    return registry.get_sample_value("threadline_doubtful_sends_total", labels) or 0


@pytest.fixture(params=[0, 0.3], ids=["at once", "streamed"])
def pause(request):
    return request.param


@pytest.mark.parametrize("kind", ["throttle", "outage", "revoked", "hang", "slow", "too_long"])
async def test_the_answer_survives_a_failed_call(world, kind, pause):
    world.agent.will(text(ANSWER, pause=pause))
    world.sim.faults.append(Fault(kind, seconds=20))
    room = await world.ask()
    assert any(call.fault for call in world.sim.calls)
    assert numbered_in(room.text) == ANSWER.split()


@pytest.mark.parametrize("skipped", [0, 1, 2])
async def test_a_lost_response_costs_at_most_a_counted_duplicate(start, platform, skipped):
    world = await start(platform)
    world.agent.will(text(ANSWER, pause=0.3))
    writes = iter(range(1000))
    world.sim.faults.append(
        Fault("lost", when=lambda call: call.writes and next(writes) == skipped)
    )
    room = await world.ask()
    assert numbered_in(room.answers[-1].text) == ANSWER.split()
    assert len(room.answers) <= 1 + doubtful_sends(world)


async def test_nothing_is_sent_during_a_demanded_wait(world, pause):
    world.agent.will(text(ANSWER, pause=pause))
    world.sim.faults.append(Fault("throttle", seconds=40))
    room = await world.ask()
    refused = next(call for call in world.sim.calls if call.fault)
    again = [call.at for call in world.sim.calls if call.name == refused.name and call.writes]
    demanded = 40 if world.sim.name in STATE_THEIR_WAIT else 0.3
    assert not [at for at in again if refused.at < at < refused.at + demanded]
    assert numbered_in(room.text) == ANSWER.split()


@pytest.mark.parametrize("kind", ["outage", "hang", "revoked"])
async def test_answers_arrive_when_the_platform_recovers(world, kind):
    world.agent.will(2, text(ANSWER, pause=0.1))
    room = world.sim.room()
    await world.sim.say(room, "hello")
    await asyncio.sleep(1)
    world.sim.faults.append(Fault(kind, times=math.inf, when=lambda call: True))
    await asyncio.sleep(200)
    health = world.gateway.accounts[world.sim.name].health
    assert health.problems
    world.sim.faults.clear()
    await world.settle()
    assert numbered_in(room.text) == ANSWER.split()
    assert not {"calls", "fetching"} & set(health.problems)
    assert len(world.agent.runs) == 1


async def test_a_chat_that_cannot_be_written_to_holds_up_no_other(world, pause, caplog):
    world.agent.will(text(ANSWER, pause=pause))
    world.sim.faults.append(Fault("permanent", times=math.inf))
    await world.ask()
    assert "undeliverable" in caplog.text
    world.sim.faults.clear()
    assert "You said: hello" in (await world.ask()).text
