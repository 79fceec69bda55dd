"""One call that keeps failing costs no more than itself."""

import asyncio

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import approval, text
from tests.support.clock import until
from tests.support.prompts import prompt_in
from tests.support.samples import numbered, numbered_in


async def test_a_status_that_cannot_be_cleared_holds_up_nothing(start):
    world = await start("slack")
    status = lambda call: call.name == "agents.sessions.setStatus"  # noqa: E731
    world.sim.faults.append(Fault("outage", times=10**6, when=status))
    world.agent.will(2, text("First."))
    room = world.sim.room()
    await world.sim.say(room, "one")
    await until(lambda: "First." in room.text)
    await world.sim.say(room, "two")
    await asyncio.sleep(1800)
    assert len(world.agent.runs) == 2


@pytest.mark.parametrize("platform", ["slack", "teams", "telegram"])
async def test_a_prompt_that_cannot_be_closed_does_not_hold_up_its_decision(start, platform):
    world = await start(platform)
    world.agent.will(approval())
    room = await world.ask()
    edit = lambda call: any(w in call.name.lower() for w in ("update", "edit"))  # noqa: E731
    world.sim.faults.append(Fault("outage", times=10**6, when=edit))
    await world.sim.press(room, prompt_in(room), "Approve")
    await asyncio.sleep(1800)
    assert len(world.agent.runs) == 2


@pytest.mark.parametrize("platform", ["teams", "telegram"])
async def test_an_edit_that_always_fails_gives_way_to_a_new_message(start, platform):
    world = await start(platform)
    edit = lambda call: any(w in call.name.lower() for w in ("update", "edit"))  # noqa: E731
    world.sim.faults.append(Fault("outage", times=10**6, when=edit))
    world.agent.will(text(numbered(10), pause=1))
    room = world.sim.room(group=True)
    await world.sim.say(room, "go")
    await asyncio.sleep(1800)
    assert "w9x" in room.text


async def test_an_answer_rewritten_after_two_restarts_stays_in_order(start):
    world = await start("webex", THREADLINE_GRACE_SECONDS="0")
    world.agent.script = lambda run: text(numbered(2000), pause=0.1)
    room = world.sim.room()
    await world.sim.say(room, "go")
    for _ in range(2):
        await asyncio.sleep(170)
        await world.restart()
    await world.settle()
    assert numbered_in(room.text) == numbered(2000).split(), [m.text[:9] for m in room.answers]


@pytest.mark.parametrize("platform", ["telegram", "teams", "webex", "slack", "whatsapp"])
async def test_an_answer_is_told_of_when_one_send_is_refused(start, platform):
    world = await start(platform)
    world.sim.faults.append(Fault("permanent"))
    world.agent.will(text(numbered(10), pause=1))
    room = await world.ask("go", world.sim.room(group=world.sim.has_groups))
    assert room.text
