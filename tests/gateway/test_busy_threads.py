"""Several people in one thread."""

import asyncio
import dataclasses

import pytest

from tests.support.agent import approval, text
from tests.support.prompts import choose, prompt_in
from tests.support.samples import PNG


async def test_an_album_held_behind_a_prompt_keeps_all_its_photos(start):
    world = await start("telegram")
    world.agent.will(approval())
    room = await world.ask("clean up", world.sim.room(group=True))
    prompt = prompt_in(room)
    photos = [dataclasses.replace(PNG, data=PNG.data + bytes([n])) for n in range(3)]
    await world.ask("which is cheapest?", room, files=photos, person=world.sim.person("Oren"))
    await choose(world, room, "Deny", prompt)
    assert "cheapest" in world.agent.runs[-1].text
    assert len(world.agent.runs[-1].media) == 3


@pytest.mark.parametrize("again", ["retry", "why?"])
async def test_the_threads_context_outlives_a_turn_that_never_reached_the_agent(start, again):
    world = await start("slack")
    room = world.sim.room(group=True)
    await world.ask("disk 97% on larch-2", room, person=world.sim.person("Oren"), mention=False)
    await world.agent.go_down()
    await world.ask("why?", room)
    await world.agent.come_up()
    await world.ask(again, room)
    assert "disk 97%" in str(world.agent.runs[0]["messages"])


async def test_chatter_during_a_run_neither_draws_a_notice_nor_costs_a_question(start):
    world = await start("slack")
    world.agent.will(text("word " * 250, pause=1))
    room, people = world.sim.room(group=True), [world.sim.person(n) for n in "ABCD"]
    await world.sim.say(room, "investigate")
    for n in range(101):
        await world.sim.say(room, f"chatter {n}", person=people[n % 4], mention=False)
        await asyncio.sleep(2)
    await world.ask("and the database?", room)
    assert ("the database" in world.agent.runs[-1].text, "faster" in room.text) == (True, False)


async def test_the_follow_up_of_a_held_message_stays_with_it(start):
    world = await start("slack")
    world.agent.will(approval())
    room, oren = await world.ask("clean up", world.sim.room(group=True)), world.sim.person("Oren")
    prompt = prompt_in(room)
    await world.ask("book a room", room, person=oren)
    await world.ask("for six", room, person=oren, mention=False)
    await choose(world, room, "Deny", prompt)
    assert world.agent.runs[-1].text.endswith("book a room\n\nfor six")
