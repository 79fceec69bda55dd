import copy

import pytest

from tests.support.agent import approval, form, text
from tests.support.clock import leap
from tests.support.prompts import approved, choose, decisions, labels, type_answer

FIELDS = {
    "city": {"type": "string", "title": "City"},
    "nights": {"type": "integer", "title": "Nights"},
    "board": {"type": "string", "title": "Board", "enum": ["Half", "Full"]},
}
FILLED = {"city": "Oslo", "nights": 3, "board": "Full"}


async def paused(world, room=None, arguments=None):
    world.agent.will(text("One moment."), approval("delete_files", arguments or {"path": "/srv"}))
    return await world.ask("clean up", room)


@pytest.mark.parametrize(("label", "verdict"), [("Approve", True), ("Deny", False)])
async def test_an_approval_outlives_a_restart_and_resumes_once(world, label, verdict):
    room = await paused(world, arguments={"path": "/srv/<b>old</b>", "api_key": "sk-12345678"})
    prompt = room.answers[-1]
    assert "delete_files" in prompt.text
    assert "/srv/<b>old</b>" in prompt.text
    assert "sk-12345678" not in room.text
    assert labels(prompt) in (["Approve", "Deny"], [])
    stale = copy.copy(prompt)
    await world.restart()
    world.agent.will(text("Finished."))
    await choose(world, room, label)
    first, resumed = world.agent.runs
    assert resumed["threadId"] == first["threadId"]
    assert approved(resumed) == [verdict]
    assert f"{'Approved' if verdict else 'Denied'} by" in room.text
    assert room.text.endswith("Finished.")
    if stale.buttons:
        await choose(world, room, "Approve", stale)
        assert len(world.agent.runs) == 2
    assert not world.sim.refusals


async def test_a_typed_answer_works(world):
    room = await paused(world)
    await type_answer(world, room, "Approve.")
    assert approved(world.agent.runs[1]) == [True]


async def test_a_new_question_denies_what_was_pending(world):
    room = await paused(world)
    await world.ask("yes but first, what time is it", room)
    assert approved(world.agent.runs[1]) == [False]
    assert "what time is it" in world.agent.runs[1].text


async def test_an_expired_prompt_approves_nothing(world):
    room = await paused(world)
    stale = copy.copy(room.answers[-1])
    await leap(86_401)
    await world.settle()
    await choose(world, room, "Approve", stale)
    await world.ask("hello", room)
    assert not any(any(approved(run)) for run in world.agent.runs)
    assert "You said: hello" in room.text


async def test_a_bystander_is_refused(group_world):
    world = group_world
    room = await paused(world, world.sim.room(group=True))
    prompt, bystander = room.answers[-1], world.sim.person("Oren")
    await choose(world, room, "Approve", prompt, person=bystander)
    assert any("Only the person who asked" in message.text for message in room.messages)
    assert len(world.agent.runs) == 1
    await choose(world, room, "Approve", prompt)
    assert approved(world.agent.runs[1]) == [True]
    assert not any(message.buttons for message in room.answers)


async def test_long_arguments_are_shown_whole_before_they_can_be_approved(world):
    script = " ".join(f"step{number}" for number in range(400))
    room = await paused(world, arguments={"script": script})
    assert "step0 " in room.text
    assert "step399" in room.text
    await choose(world, room, "Approve")
    assert approved(world.agent.runs[1]) == [True]
    assert not world.sim.refusals


async def test_a_form_is_filled_in_across_a_restart(world):
    world.agent.will(form(FIELDS, required=FIELDS))
    room = await world.ask("book a hotel")
    await world.restart()
    prompt = room.answers[-1]
    if {"Submit", "Fill in"} & set(labels(prompt)):
        values = {"City": "Oslo", "Nights": "3", "Board": "Full"}
        await choose(world, room, labels(prompt)[0], values=values)
    else:
        await type_answer(world, room, "Oslo")
        await world.restart()
        await type_answer(world, room, "3")
        await choose(world, room, "Full")
    assert [decisions(run) for run in world.agent.runs] == [[], [("resolved", FILLED)]]
    assert not world.sim.refusals


async def test_a_form_can_be_typed_in_one_message(world):
    world.agent.will(form(FIELDS, required=FIELDS))
    room = await world.ask("book a hotel")
    await type_answer(world, room, "City: Oslo; nights: 3; Board: full")
    assert decisions(world.agent.runs[1]) == [("resolved", FILLED)]


async def test_a_prompt_that_no_approver_can_see_is_refused_at_once(start, platform):
    world = await start(platform, **{f"{platform.upper()}_APPROVERS": "vera@alder.example"})
    room = await paused(world)
    assert room.text.count("no approver can see this conversation") == 1
    assert not any(message.buttons for message in room.answers)
    await world.ask("approve", room)
    assert [approved(run) for run in world.agent.runs] == [[], [False]]
    assert room.text.endswith("You said: approve")


async def test_an_approver_answers_their_own_prompt_in_a_direct_chat(world):
    room = world.sim.room()
    world.settings[f"{world.sim.name.upper()}_APPROVERS"] = room.person.id
    await world.restart()
    await choose(world, await paused(world, room), "Approve")
    assert approved(world.agent.runs[1]) == [True]


async def test_someone_taken_off_the_allow_list_cannot_approve_their_open_prompt(world):
    room = await paused(world)
    world.settings[f"{world.sim.name.upper()}_ALLOW"] = "vera@alder.example"
    await world.restart()
    await choose(world, room, "Approve")
    assert len(world.agent.runs) == 1


@pytest.mark.parametrize("typed", [False, True], ids=["click", "typed"])
async def test_an_approver_cannot_resume_for_someone_taken_off_the_allow_list(group_world, typed):
    world, prefix = group_world, group_world.sim.name.upper()
    room, approver = await paused(world, world.sim.room(group=True)), world.sim.person("Vera")
    world.settings |= {f"{prefix}_ALLOW": approver.id, f"{prefix}_APPROVERS": approver.id}
    await world.restart()
    await (type_answer if typed else choose)(world, room, "Approve", person=approver)
    assert len(world.agent.runs) == 1
    assert "no longer on this bot's allow list" in room.text


async def test_someone_admitted_by_their_channel_answers_prompt_after_prompt(group_world):
    world, room = group_world, group_world.sim.room(group=True)
    world.settings[f"{world.sim.name.upper()}_ALLOW"] = room.id.partition(";")[0]
    await world.restart()
    await paused(world, room)
    world.agent.will(approval())
    for _ in range(2):
        await choose(world, room, "Approve")
    assert [approved(run) for run in world.agent.runs] == [[], [True], [True]]
