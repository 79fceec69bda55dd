"""Who may answer a prompt, and what happens around one."""

import asyncio
import copy

import pytest

from tests.support.agent import (
    approval,
    form,
    text,
    two_approvals,
)
from tests.support.prompts import approved, choose, decisions, labels, prompt_in


@pytest.fixture
async def world(start):
    return await start("slack")


async def paused(world, **options):
    world.agent.will(approval())
    return await world.ask("clean up", world.sim.room(group=True), **options)


async def test_a_double_click_resumes_once(world):
    room = await paused(world)
    prompt = prompt_in(room)
    world.agent.will(40, text("Done."))
    await asyncio.gather(*(world.sim.press(room, copy.copy(prompt), "Approve") for _ in range(2)))
    await world.settle()
    assert [approved(run) for run in world.agent.runs] == [[], [True]]


async def test_approvers_take_the_place_of_the_requester(world):
    vera = world.sim.person("Vera")
    world.settings["SLACK_APPROVERS"] = vera.id
    await world.restart()
    room = await paused(world)
    prompt = prompt_in(room)
    await choose(world, room, "Approve", prompt)
    await world.ask("approve", room)
    assert len(world.agent.runs) == 1
    assert "waiting for an approver" in room.text
    await choose(world, room, "Approve", prompt, person=vera)
    assert approved(world.agent.runs[1]) == [True]
    assert "Approved by Vera" in prompt.text


async def test_others_are_told_once_and_answered_after_the_resumed_run(world):
    room, oren = await paused(world), world.sim.person("Oren")
    prompt = prompt_in(room)
    await world.ask("approve", room, person=oren)
    await world.ask("new", room, person=oren)
    assert room.text.count("I am waiting for") == 1
    assert len(world.agent.runs) == 1
    await choose(world, room, "Deny", prompt)
    assert approved(world.agent.runs[1]) == [False]
    assert world.agent.runs[2].text.endswith("approve")


async def test_a_prompt_lasts_fifteen_minutes_once_someone_waits(world):
    room = await paused(world)
    prompt = prompt_in(room)
    await world.ask("my turn", room, person=world.sim.person("Oren"))
    await asyncio.sleep(890)
    assert prompt.buttons
    await asyncio.sleep(20)
    assert "Expired" in prompt.text
    assert approved(world.agent.runs[1]) == [False]
    assert "my turn" in world.agent.runs[1].text


async def test_a_yes_sent_before_the_prompt_neither_approves_nor_cancels(world):
    world.agent.will(20, approval())
    room = world.sim.room()
    await world.sim.say(room, "clean up")
    await asyncio.sleep(2)
    await world.ask("yes", room)
    assert len(world.agent.runs) == 1
    await choose(world, room, "Deny")
    assert [approved(run) for run in world.agent.runs] == [[], [False], []]
    assert world.agent.runs[2].text == "yes"


async def test_a_yes_that_was_written_early_and_delivered_late_approves_nothing(world):
    world.agent.will(20, approval())
    room = world.sim.room()
    await world.sim.say(room, "clean up")
    early = world.sim.write(room, "yes")
    await world.settle()
    await world.sim.deliver(early)
    await world.settle()
    assert len(world.agent.runs) == 1


async def test_an_old_button_leaves_the_new_prompt_alone(start):
    world = await start("slack", THREADLINE_PROMPT_SECONDS="60")
    room = await paused(world)
    old = copy.copy(prompt_in(room))
    await asyncio.sleep(61)
    world.agent.will(approval("delete_drafts"))
    await world.ask("now the drafts", room)
    await choose(world, room, "Approve", old)
    assert any("has expired" in message.text for message in room.messages)
    assert len(world.agent.runs) == 2
    await choose(world, room, "Approve", prompt_in(room))
    assert approved(world.agent.runs[2]) == [True]


async def test_several_interrupts_resume_together(world):
    world.agent.will(two_approvals())
    room = await world.ask()
    first, second = (message for message in room.answers if message.buttons)
    await world.ask("approve", room)
    assert "add the code" in room.text
    await choose(world, room, "Approve", first)
    assert len(world.agent.runs) == 1
    await choose(world, room, "Deny", second)
    assert approved(world.agent.runs[1]) == [True, False]


async def test_stop_withdraws_a_prompt(world):
    room = await paused(world)
    prompt = prompt_in(room)
    await world.ask("stop", room)
    assert "Cancelled by" in prompt.text
    assert room.status == "active"
    await world.ask("hello", room)
    assert approved(world.agent.runs[1]) == [False]


@pytest.mark.parametrize("token", ["", "x", "AAAAAAAAAAAAAAAA.0.approve", "a.b.c.d", "é.0.\x00"])
async def test_a_forged_token_changes_nothing(start, token):
    world = await start("telegram")
    world.agent.will(approval())
    room = await world.ask()
    forged = copy.deepcopy(prompt_in(room))
    forged.buttons[0].data = token
    await choose(world, room, "Approve", forged)
    assert len(world.agent.runs) == 1
    assert labels(prompt_in(room)) == ["Approve", "Deny"]


async def test_a_button_works_only_in_its_own_conversation(start):
    world = await start("telegram")
    world.agent.will(approval())
    room = await world.ask()
    elsewhere = world.sim.room(room.person, group=True)
    await choose(world, elsewhere, "Approve", prompt_in(room))
    assert len(world.agent.runs) == 1


async def test_a_form_asked_field_by_field_checks_skips_and_defaults(start):
    world = await start("telegram")
    fields = {
        "nights": {"type": "integer", "minimum": 1},
        "extras": {"type": "array", "items": {"enum": ["Spa", "Gym", "Bike"]}},
        "pets": {"type": "boolean", "default": False},
        "note": {"type": "string"},
    }
    world.agent.will(form(fields, required=["nights"]))
    room = await world.ask()
    for typed in ("many", "0", "skip"):
        await world.ask(typed, room)
    assert "(1 of 4)" in prompt_in(room).text
    await world.ask("2", room)
    await world.ask("3, spa", room)
    await choose(world, room, "Skip")
    await choose(world, room, "Skip")
    ((status, values),) = decisions(world.agent.runs[1])
    assert sorted(values.pop("extras")) == ["Bike", "Spa"]
    assert (status, values) == ("resolved", {"nights": 2, "pets": False})


async def test_a_form_is_validated_on_our_side(world):
    world.agent.will(form({"nights": {"type": "integer", "title": "Nights", "maximum": 9}}))
    room = await world.ask()
    await choose(world, room, "Fill in", values={"Nights": "12"})
    assert len(world.agent.runs) == 1
    await choose(world, room, "Fill in", prompt_in(room), values={"Nights": "9"})
    assert decisions(world.agent.runs[1]) == [("resolved", {"nights": 9})]


async def test_a_mail_approves_only_with_the_code_on_its_first_line(start):
    world = await start("gmail")
    world.agent.will(approval())
    room = await world.ask()
    prompt = room.answers[-1].text
    await world.ask("approve", room)
    assert len(world.agent.runs) == 1
    await world.ask(f"What is this?\n\n{prompt}", room)
    assert approved(world.agent.runs[1]) == [False]


async def test_an_approval_that_could_not_be_delivered_does_not_ride_on_a_later_question(world):
    room = await paused(world)
    await world.agent.go_down()
    await choose(world, room, "Approve")
    assert "could not reach the agent" in room.text
    await world.agent.come_up()
    await world.ask("hello", room)
    assert [decisions(run) for run in world.agent.runs] == [[], []]
