import json
import time

import pytest

from tests.support.agent import approval, form, text


async def ask_approval(world, room=None, **options):
    world.agent.will(approval(arguments={"path": "[x](https://alder.example) **y**"}))
    room = await world.ask("clean up", room, **options)
    return room, next(each for each in room.messages if each.buttons)


@pytest.mark.parametrize("by_invoke", [False, True])
async def test_a_submit_delivered_twice_resumes_once(start, by_invoke):
    world = await start("teams")
    sim = world.sim
    sim.submits_by_invoke = by_invoke
    room, card = await ask_approval(world)
    world.agent.will(40, text("Done."))
    began = time.monotonic()
    first = await sim.press(room, card, "Approve")
    again = json.loads(first.body) | {"timestamp": "2027-01-01T00:00:15Z"}
    repeats = [await sim.deliver(sim.signed(each)) for each in (again, again | {"id": "f:second"})]
    assert [each.status for each in (first, *repeats)] == [200] * 3
    assert time.monotonic() - began < 5
    if by_invoke:
        assert json.loads(first.response)["statusCode"] == 200
    await world.settle()
    assert len(world.agent.runs) == 2 and room.text.count("Done.") == 1
    assert not card.buttons and "Ilka" in card.text and not sim.refusals


async def test_a_malformed_submit_is_explained_and_changes_nothing(start):
    world = await start("teams")
    sim = world.sim
    room, card = await ask_approval(world)
    await sim.deliver(sim.signed(sim.activity(room, value={"approved": True}, replyToId=card.id)))
    await world.settle()
    assert room.answers[-1] is not card and card.buttons and len(world.agent.runs) == 1


async def test_a_card_shows_markdown_as_text(start):
    _, card = await ask_approval(await start("teams"))
    assert "[x](https://alder.example) **y**" in card.text


@pytest.mark.parametrize("targeted_messages", [True, False])
async def test_a_bystander_is_refused_privately_where_teams_can(start, targeted_messages):
    world = await start("teams")
    sim, bystander = world.sim, world.sim.people[1]
    sim.targeted_messages = targeted_messages
    room, card = await ask_approval(world, sim.room(group=True))
    await sim.press(room, card, "Approve", person=bystander)
    await world.settle()
    refusal = room.messages[-1]
    assert refusal is not card and refusal.only_for == (bystander if targeted_messages else None)
    assert card.buttons and len(world.agent.runs) == 1


async def test_an_approval_asked_in_private_stays_private(start):
    world = await start("teams")
    room, card = await ask_approval(world, world.sim.room(group=True), targeted=True)
    world.agent.will(text("Done."))
    await world.sim.press(room, card, "Approve")
    await world.settle()
    assert room.messages[-1].text == "Done." and not card.buttons
    assert not room.answers and not world.sim.refusals


FIELDS = {
    "seats": {"type": "integer", "title": "Seats", "default": 2},
    "extras": {
        "type": "array",
        "title": "Extras",
        "items": {"enum": ["tea, hot", "screen", "pens"]},
    },
    "note": {"type": "string", "title": "Note"},
}


async def test_a_form_is_filled_in_on_its_card(start):
    world = await start("teams")
    world.agent.will(form(FIELDS, required=["note"]))
    room = await world.ask()
    card = room.answers[-1]
    values = {"Extras": ["tea, hot", "pens"], "Note": "a, b"}
    await world.sim.press(room, card, card.buttons[0].label, values=values)
    await world.settle()
    payload = world.agent.runs[1]["resume"][0]["payload"]
    assert payload == {"seats": 2, "extras": ["tea, hot", "pens"], "note": "a, b"}
    assert not card.inputs


async def test_a_form_can_be_left_with_a_required_field_empty(start):
    world = await start("teams")
    world.agent.will(form(FIELDS, required=["note"]))
    room = await world.ask()
    card = room.answers[-1]
    await world.sim.press(room, card, card.buttons[-1].label)
    await world.settle()
    assert not card.buttons
