"""A stop ends what came before it, and nothing that came after."""

import asyncio

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import approval, text, two_approvals
from tests.support.clock import leap
from tests.support.prompts import approved, choose
from tests.support.samples import PNG


@pytest.mark.parametrize("command", ["stop", "retry"])
async def test_stop_also_takes_back_the_half_of_a_pause_that_was_approved(start, command):
    world = await start("slack")
    world.agent.will(two_approvals())
    room = await world.ask("clean up", world.sim.room(group=True))
    first, _ = (message for message in room.answers if message.buttons)
    await choose(world, room, "Approve", first)
    await world.ask(command, room)
    await leap(3 * 86_400)
    await world.ask("what time is it?", room, person=world.sim.person("Oren"))
    assert not any(any(approved(run)) for run in world.agent.runs)


async def test_a_stop_sent_while_the_text_before_a_prompt_is_delayed_withdraws_it(start):
    world = await start("telegram")
    world.sim.faults.append(Fault("throttle", seconds=20))
    world.agent.will(text("I will delete them."), approval())
    room = world.sim.room()
    await world.sim.say(room, "clean up")
    await asyncio.sleep(5)
    await world.ask("/stop", room)
    assert "Stopped." in room.text
    assert not any(message.buttons for message in room.answers)


async def test_stop_ends_a_turn_that_is_still_downloading(start):
    world = await start("telegram")
    world.sim.faults.append(Fault("slow", seconds=25, when=lambda call: call.name == "download"))
    room = world.sim.room()
    await world.sim.say(room, "look", files=[PNG])
    await asyncio.sleep(2)
    await world.sim.say(room, "/stop")
    await asyncio.sleep(3)
    assert "Stopped." in room.text


@pytest.mark.parametrize("platform", ["telegram", "whatsapp", "slack"])
async def test_a_question_sent_after_a_stop_is_not_stopped_with_it(start, platform):
    """Three messages that waited at the platform arrive together."""
    world = await start(platform)
    world.agent.will(5, text("Slow."))
    room = world.sim.room()
    stop = "stop" if platform == "slack" else "/stop"
    for each in [world.sim.write(room, words) for words in ("wrong one", stop, "right one")]:
        await world.sim.deliver(each)
    await world.settle()
    assert "right one" in " ".join(run.text for run in world.agent.runs), room.text


async def test_a_question_sent_after_stopping_an_album_is_answered(start):
    world = await start("telegram")
    room = world.sim.room()
    await world.sim.say(room, "wrong ones", files=[PNG, PNG])
    await world.sim.say(room, "/stop")
    await asyncio.sleep(0.3)
    await world.ask("right one", room)
    assert "right one" in room.text


async def test_a_question_sent_after_a_stop_is_answered_while_a_prompt_closes_slowly(start):
    world = await start("telegram")
    world.agent.will(approval())
    room = await world.ask()
    world.sim.faults.append(Fault("throttle", seconds=10))
    for words in ("wrong one", "/stop", "right one"):
        await world.sim.say(room, words)
        await asyncio.sleep(2)
    await world.settle()
    assert "right one" in room.text
