import asyncio
import base64

import pytest

from gateway.simulators.simulator import Fault
from tests.support.agent import HANG_UP, text, tool
from tests.support.clock import until
from tests.support.samples import PDF, PNG, file_event, long_answer, numbered, numbered_in


async def test_a_short_answer_arrives_once(world):
    room = await world.ask("hello there")
    assert [run.text.splitlines()[0] for run in world.agent.runs] == ["hello there"]
    assert len(room.answers) == 1
    assert room.text.startswith("You said: hello there")
    assert not world.sim.refusals


async def test_the_agent_remembers_within_a_conversation_only(world):
    room = await world.ask("my locker code is 4417")
    await world.ask("what is it", room)
    await world.ask("and mine")
    first, second, other = world.agent.runs
    assert first["threadId"] == second["threadId"] != other["threadId"]
    assert [each["role"] for each in second["messages"]] == ["user", "assistant", "user"]
    assert "4417" not in str(other)


@pytest.mark.parametrize("pause", [0, 0.1], ids=["at once", "streamed"])
async def test_a_long_answer_arrives_whole_and_once(world, pause):
    answer = long_answer(45_000)
    world.agent.will(text(answer, size=211, pause=pause))
    room = world.sim.room()
    await world.sim.say(room, "all of it")
    await world.settle(3600)
    assert numbered_in(room.text) == numbered_in(answer)
    assert room.text.count("👩‍🔬") == answer.count("👩‍🔬")
    assert not world.sim.refusals
    assert not room.deleted


async def test_a_long_answer_in_a_group_arrives_whole_and_once(group_world):
    world = group_world
    answer = long_answer(45_000)
    world.agent.will(text(answer, size=211, pause=0.2))
    room = await world.ask("all of it", world.sim.room(group=True))
    assert numbered_in(room.text) == numbered_in(answer)
    assert not world.sim.refusals


async def test_markdown_is_drawn_and_its_punctuation_survives(world):
    world.agent.will(text("Set **max_rows** so a<b & c (v1.2), see `x*y*z`.", size=5, pause=1))
    room = await world.ask()
    assert room.text.replace("`", "") == "Set max_rows so a<b & c (v1.2), see x*y*z."
    assert not world.sim.refusals


async def test_an_answer_pings_nobody_and_loads_nothing(world):
    hostile = (
        "<!channel> <!here> <@U0123> @everyone @some_user <@all> <at>Ilka</at> "
        "![x](https://tracker.example/p.png) <img src='https://tracker.example/q.png'> "
        "<tg-button-row>Approve</tg-button-row> done"
    )
    world.agent.will(text(hostile, size=3, pause=0.4))
    room = await world.ask("go", world.sim.room(group=world.sim.has_groups))
    assert room.pings == []
    assert room.text.endswith("done")
    assert not any(message.buttons for message in room.answers)


async def test_only_the_answer_is_shown(world):
    thought = {"messageId": "r1"}
    world.agent.will(
        {"type": "REASONING_MESSAGE_START", "role": "reasoning", **thought},
        {"type": "REASONING_MESSAGE_CONTENT", "delta": "MARK-A", **thought},
        {"type": "REASONING_MESSAGE_END", **thought},
        tool("find_order", {"id": "MARK-D"}, "MARK-B", seconds=3),
        text("Checking your order.", pause=1),
        {"type": "RUN_ERROR", "message": "Traceback: MARK-C"},
    )
    room = await world.ask()
    assert "Checking your order." in room.text
    assert room.text.count("Sorry.") == 1
    assert "MARK" not in str([call.arguments for call in world.sim.calls]) + room.text
    await world.ask("again", room)
    assert "You said: again" in room.text


async def test_an_answer_cut_off_inside_code_is_marked(world):
    world.agent.will(text("Run this:\n```sh\nrm -r", pause=1), HANG_UP)
    room = await world.ask()
    assert "rm -r" in room.text
    assert "cut off" in room.answers[-1].html.rpartition("</pre>")[2]
    assert len(world.agent.runs) == 1


async def test_tool_progress_leaves_only_the_answer(world):
    world.agent.will(tool("search", seconds=6), text("Found it.", pause=1), tool("log", seconds=6))
    room = await world.ask()
    assert [message.text for message in room.answers] == ["Found it."]
    assert all(task.status == "done" for task in room.answers[0].tasks.values())
    assert not world.sim.refusals


@pytest.mark.parametrize("ending", ["an answer", "an error", "nothing", "a stop"])
async def test_the_busy_sign_ends(world, ending):
    steps = {"an answer": text("Done."), "an error": {"type": "RUN_ERROR", "message": "x"}}
    world.agent.will(12, steps.get(ending, 5))
    room = world.sim.room()
    await world.sim.say(room, "go")
    if ending == "a stop":
        await asyncio.sleep(8)
        await world.sim.say(room, "/stop")
    await world.settle()
    await asyncio.sleep(5)
    assert len(room.answers) == 1
    assert not room.typing


async def test_typing_is_not_renewed_while_the_last_send_hangs(group_world):
    world = group_world
    world.agent.will(12, text("Late."))
    world.sim.faults.append(Fault("hang"))
    room = world.sim.room(group=True)
    await world.sim.say(room, "go")
    await until(lambda: world.agent.runs and world.agent.runs[0].ended)
    await asyncio.sleep(5)
    lapses_at = room.typing_until
    await asyncio.sleep(20)
    assert (room.typing, room.typing_until, room.answers) == (False, lapses_at, [])
    await world.settle()
    assert room.text == "Late."


@pytest.mark.parametrize("upload", [PNG, PDF], ids=["image", "document"])
async def test_an_attachment_reaches_the_agent(world, upload):
    await world.ask("what is this", files=[upload])
    media = [part for run in world.agent.runs for part in run.media]
    assert [part["type"] for part in media] == ["image" if upload is PNG else "document"]
    assert base64.b64decode(media[0]["source"]["value"]) == upload.data
    assert "what is this" in "".join(run.text for run in world.agent.runs)


async def test_an_oversized_attachment_is_a_note_and_the_text_runs(start, platform):
    world = await start(platform, THREADLINE_MAX_ATTACHMENT_MIB="0.00001")
    room = await world.ask("what is this", files=[PNG])
    heard = "".join(run.text for run in world.agent.runs)
    assert "what is this" in heard
    assert "could not be read" in heard
    assert "I could not read" in room.text
    assert not any(run.media for run in world.agent.runs)


async def test_a_file_from_the_agent_is_uploaded(world):
    world.agent.will(text("Here it is."), file_event(PNG))
    room = await world.ask()
    assert "Here it is." in room.text
    assert [file.data for message in room.answers for file in message.files] == [PNG.data]


async def test_a_redelivered_message_runs_once_even_after_a_restart(world):
    world.agent.will(20, text("Slow answer."))
    room = world.sim.room()
    delivery = await world.sim.say(room, "hello")
    await asyncio.sleep(2)
    assert (await world.sim.deliver(delivery)).status == 200
    await world.settle()
    await world.restart()
    assert (await world.sim.deliver(delivery)).status == 200
    await world.settle()
    assert len(world.agent.runs) == 1
    assert room.text.count("Slow answer.") == 1


async def test_a_burst_is_answered_in_order_with_nothing_dropped(world):
    world.agent.script = lambda run: [3, *text(" ".join(numbered_in(run.text)))]
    room = world.sim.room()
    for word in numbered(12).split():
        await world.sim.say(room, word)
        await asyncio.sleep(0.4)
    await world.settle()
    assert numbered_in(room.text) == numbered(12).split()
    assert 1 < len(world.agent.runs) < 6
    assert not world.sim.refusals


async def test_a_forged_call_is_refused_and_leaves_no_trace(world):
    await world.settle()
    room = world.sim.room()
    genuine = world.sim.write(room, "hello")
    stored = await world.count("jobs")
    assert (await world.sim.deliver(world.sim.forged(genuine))).status == 401
    assert await world.count("jobs") == stored
    await world.sim.deliver(genuine)
    await world.settle()
    assert len(world.agent.runs) == 1


async def test_a_sender_who_is_not_allowed_starts_no_run(start, platform, caplog):
    world = await start(platform, **{f"{platform.upper()}_ALLOW": "someone-else"})
    room = await world.ask()
    await world.ask("again", room)
    assert not world.agent.runs
    assert f"{platform.upper()}_ALLOW=someone-else,{room.person.id}" in caplog.text
    told = world.gateway.accounts[platform].platform.tells_refused
    assert [room.person.id in message.text for message in room.answers] == [True] * told


async def test_new_forgets_and_help_needs_no_agent(world):
    room = await world.ask("first")
    await world.ask("/help", room)
    assert "start again" in room.answers[-1].text
    await world.ask("/new", room)
    await world.ask("second", room)
    first, second = world.agent.runs
    assert first["threadId"] != second["threadId"]
    assert len(second["messages"]) == 1


async def test_stop_ends_the_run_within_a_second_and_keeps_the_text(world):
    world.agent.will(text(numbered(500), pause=0.5))
    room = world.sim.room()
    await world.sim.say(room, "go")
    await asyncio.sleep(10)
    await world.sim.say(room, "/stop")
    await asyncio.sleep(1)
    assert world.agent.runs[0].ended
    await world.settle()
    words = numbered_in(room.text)
    assert words == numbered(len(words)).split()
    assert 15 < len(words) < 25
    assert room.text.endswith("Stopped.")
