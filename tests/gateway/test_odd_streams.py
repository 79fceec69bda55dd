"""Streams that are odd, but legal or nearly so."""

from dataclasses import replace

import pytest

from tests.support.agent import text, tool
from tests.support.samples import PNG, file_event


def delta(message, words):
    return {"type": "TEXT_MESSAGE_CONTENT", "messageId": message, "delta": words}


@pytest.mark.parametrize(
    "data", ["aGk", "aGVs\nbG8=", "data:text/plain;base64,aGk=", "not base64!"]
)
async def test_a_file_in_loose_base64_arrives_and_a_broken_one_costs_only_itself(start, data):
    world = await start("slack")
    event = file_event(PNG)
    event["value"]["data"] = data
    world.agent.script = lambda run: [*text("Here it is."), event]
    room = await world.ask()
    assert (len(world.agent.runs), "Here it is." in room.text) == (1, True), room.text
    assert ("not valid base64" in room.text) == data.endswith("!")
    assert any(message.files for message in room.answers) != data.endswith("!")


async def test_interleaved_messages_keep_their_words_whole(start):
    world = await start("whatsapp")
    starts = [{"type": "TEXT_MESSAGE_START", "messageId": each} for each in "ab"]
    world.agent.will(
        starts, delta("a", "Hel"), delta("b", "Wor"), delta("a", "lo"), delta("b", "ld")
    )
    assert (await world.ask()).text.split() == ["Hello", "World"]


async def test_a_tool_without_a_name_is_not_refused(start):
    world = await start("slack")
    world.agent.will(tool("", seconds=3), text("ok"))
    await world.ask()
    assert not world.sim.refusals


async def test_two_files_with_equal_bytes_both_arrive(start):
    world = await start("slack")
    world.agent.will(file_event(PNG), file_event(replace(PNG, name="copy.png")))
    room = await world.ask()
    assert [file.name for each in room.answers for file in each.files] == ["dot.png", "copy.png"]
