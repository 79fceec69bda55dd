"""Prompts among late, early and stray answers."""

import asyncio

import pytest

from tests.support.agent import approval, form
from tests.support.prompts import approved


@pytest.mark.parametrize("platform", ["slack", "telegram", "whatsapp", "teams"])
async def test_a_yes_written_during_an_outage_approves_nothing(start, platform):
    world = await start(platform)
    world.agent.will(approval())
    room = world.sim.room()
    question = world.sim.write(room, "clean up")
    await asyncio.sleep(10)
    early = world.sim.write(room, "yes")
    await asyncio.sleep(290)
    await world.sim.deliver(question)
    await asyncio.sleep(10)
    await world.sim.deliver(early)
    await world.settle()
    assert [approved(run) for run in world.agent.runs] == [[]]


async def test_correcting_an_earlier_field_leaves_the_current_one_open(start):
    world = await start("telegram")
    fields = {"nights": {"type": "integer"}, "room": {"enum": ["Single", "Double"]}}
    world.agent.will(form(fields, required=list(fields)))
    room = await world.ask()
    await world.ask("2", room)
    await world.ask("nights: 3", room)
    assert any(message.buttons for message in room.answers), room.text


async def test_an_approver_can_reply_as_the_prompt_says(start):
    world = await start("slack")
    vera = world.sim.person("Vera")
    world.settings["SLACK_APPROVERS"] = vera.id
    await world.restart()
    world.agent.will(approval())
    room = await world.ask("clean up", world.sim.room(group=True))
    assert 'Or mention me and reply "approve"' in room.text
    await world.ask("approve", room, person=vera)
    assert len(world.agent.runs) == 2


async def test_a_yes_to_a_colleague_who_addressed_the_bot_since_approves_nothing(start):
    world = await start("slack")
    world.agent.will(approval())
    room = await world.ask("clean up", world.sim.room(group=True))
    await world.ask("are the backups also in there?", room, person=world.sim.person("Oren"))
    await world.ask("yes", room, mention=False)
    assert len(world.agent.runs) == 1


@pytest.mark.parametrize("platform", ["telegram", "teams", "webex", "slack"])
async def test_a_long_typed_field_is_taken(start, platform):
    world = await start(platform)
    fields = {"story": {"type": "string"}, "n": {"type": "integer"}}
    world.agent.will(form(fields, required=list(fields)))
    room = await world.ask()
    await world.ask("story: " + "word " * 800, room)
    await world.ask("2", room)
    assert len(world.agent.runs) == 2, room.text[-300:]
