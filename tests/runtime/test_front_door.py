"""Real agent servers, reached through signed webhooks and judged by what their tools did."""

import asyncio
import copy

import pytest

from gateway.simulators.room import Upload
from tests.support.stand_ins import TOKEN, AgentKernel, Caipe

PICTURE = Upload("sky.png", "image/png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
each_platform = pytest.mark.parametrize("platform", ["slack", "telegram"])
each_dialect = pytest.mark.parametrize(
    "framework", ["pydantic-ai", "langgraph", "langchain-middleware"], indirect=True
)


def prompt_in(room):
    """A copy, which keeps its buttons as an old screen would."""
    return copy.copy(next(message for message in reversed(room.answers) if message.buttons))


async def press(world, room, prompt, label, **options):
    await world.sim.press(room, prompt, label, **options)
    await world.settle()


@each_platform
@pytest.mark.parametrize("framework", ["pydantic-ai", "langgraph"], indirect=True)
async def test_two_turns_with_an_image_and_a_tool_call(start, platform, framework):
    world = await start(platform, THREADLINE_AGENT_URL=framework.url)
    room = await world.ask("the weather here?", files=[PICTURE])
    assert room.text.count("The tool said: sunny in Oslo") == 1
    await world.restart()
    await world.ask("thanks", room)
    assert room.text.count("Questions: 2. Images: 1. Last: thanks") == 1
    seen = framework.seen[-1]
    assert (seen.images, seen.results) == ([PICTURE.data], ["sunny in Oslo"])
    assert seen.answers == ["The tool said: sunny in Oslo"]
    assert not world.sim.refusals


@each_platform
@each_dialect
async def test_approve_runs_the_tool_once_and_a_bystander_never(start, platform, framework):
    world = await start(platform, THREADLINE_AGENT_URL=framework.url)
    room = await world.ask("delete my drafts", world.sim.room(group=True))
    prompt = prompt_in(room)
    assert "delete_files" in prompt.text
    await press(world, room, prompt, "Approve", person=world.sim.people[-1])
    assert room.person != world.sim.people[-1]
    assert framework.deleted == []
    await world.restart()
    for _ in range(2):
        await press(world, room, prompt, "Approve")
    assert framework.deleted == ["drafts"]
    assert room.text.count("The tool said: drafts deleted") == 1
    assert not world.sim.refusals


@each_platform
@each_dialect
@pytest.mark.parametrize("instead", ["deny", "expiry", "new question"])
async def test_nothing_else_runs_the_tool(start, platform, framework, instead):
    world = await start(
        platform, THREADLINE_AGENT_URL=framework.url, THREADLINE_PROMPT_SECONDS="60"
    )
    room = await world.ask("delete my drafts")
    prompt = prompt_in(room)
    if instead == "deny":
        await press(world, room, prompt, "Deny")
    elif instead == "expiry":
        await asyncio.sleep(61)
    else:
        await world.ask("never mind", room)
        assert room.text.endswith("Last: never mind")
    await press(world, room, prompt, "Approve")
    await world.ask("hello", room)
    assert room.text.endswith("Last: hello")
    assert framework.deleted == []
    assert not world.sim.refusals


@pytest.mark.parametrize(("protocol", "server"), [("caipe", Caipe), ("agent-kernel", AgentKernel)])
async def test_the_protocol_setting_chooses_the_runner(start, protocol, server):
    async with server() as agent:
        world = await start(
            "slack",
            THREADLINE_AGENT_URL=agent.url,
            THREADLINE_AGENT_PROTOCOL=protocol,
            THREADLINE_AGENT_TOKEN=TOKEN,
        )
        room = world.sim.room()
        for label, deleted in (("Deny", []), ("Approve", ["drafts"])):
            await world.ask("delete my drafts", room)
            await press(world, room, prompt_in(room), label)
            assert agent.deleted == deleted
        assert room.text.count("Noted.") == 2
