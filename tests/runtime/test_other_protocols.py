"""CAIPE and Agent Kernel, against stand-ins that approve whatever they cannot read."""

import pytest

from runtime.errors import InvalidAnswer, RunFailure
from runtime.requests import AgentRequestImage, Caller
from tests.support.clock import leap
from tests.support.stand_ins import TOKEN, AgentKernel, Caipe

SERVERS = {
    "caipe": (Caipe, "caipe", ""),
    "caipe-direct": (lambda: Caipe(direct=True), "caipe", ""),
    "kernel-stream": (AgentKernel, "agent-kernel", ""),
    "kernel-sync": (lambda: AgentKernel("rest_sync"), "agent-kernel", "/api/v1/chat"),
    "kernel-async": (lambda: AgentKernel("rest_async"), "agent-kernel", ""),
    "kernel-agui": (AgentKernel, "agui", "/agui/default"),
}
IMAGE = AgentRequestImage(image_data="AAEC", name="a.png", mime_type="image/png")


def only(*names):
    return pytest.mark.parametrize("server", names, indirect=True)


@pytest.fixture(params=SERVERS)
async def server(request):
    make, protocol, path = SERVERS[request.param]
    async with make() as server:
        server.address = (server.url + path, protocol)
        yield server


@pytest.fixture
def chat(connect, server):
    return connect(*server.address, token=TOKEN)


async def test_only_an_approval_runs_the_tool(chat, server):
    await chat.say("delete")
    (asked,) = await chat.asked()
    assert (asked.question.tool_name, "drafts" in asked.question.arguments) == ("delete", True)
    assert (await chat.answer("denied")).text == "Noted."

    await chat.say("delete")
    assert (await chat.say("never mind")).text == "Noted.You said: never mind"

    await chat.say("delete both")
    await chat.decide("approved")
    await leap(86400)
    assert (await chat.say(resume=True)).text == "Noted."
    assert server.deleted == []

    await chat.say("delete both")
    await chat.answer("denied", "approved")
    assert (await chat.say(resume=True)).failure
    assert server.deleted == ["notes"]


@only("caipe", "caipe-direct", "kernel-stream")
async def test_the_check_tells_a_wrong_token_from_a_right_one(connect, chat, server):
    await chat.runner.check()
    with pytest.raises(RunFailure, match=r"401.*token"):
        await connect(*server.address, token="wrong").runner.check()
    assert not server.bodies("start") + server.bodies("chat")


@only("caipe-direct", "kernel-stream")
async def test_the_check_finds_an_unknown_agent(connect, server):
    with pytest.raises(RunFailure):
        await connect(*server.address, token=TOKEN, agent_id="nobody").runner.check()


@only("kernel-stream", "kernel-sync", "kernel-agui")
async def test_agent_kernel_gets_the_typed_input(chat, server):
    await chat.say("form")
    await chat.answer("answered", values={"value": "larch"})
    assert server.filled == ["larch"]


@only("kernel-stream")
async def test_agent_kernel_gets_images_under_one_session(chat, server):
    await chat.say("hello")
    await chat.say(requests=[IMAGE])
    first, second = server.bodies("chat")
    assert first["session_id"] == second["session_id"] != "s1"
    assert second["images"] == [{"name": "a.png", "mime_type": "image/png", "image_data": "AAEC"}]


@only("caipe")
async def test_caipe_gets_one_conversation_and_only_what_is_new(connect, chat, server):
    await chat.say("hello")
    await connect(*server.address, token=TOKEN).say(requests=[IMAGE])
    first, second = server.bodies("start")
    assert len(server.bodies("conversations")) == 1
    assert first["conversation_id"] == second["conversation_id"]
    assert "hello" not in second["message"]
    assert second["files"] == [{"name": "a.png", "mime_type": "image/png", "data": "AAEC"}]
    assert not server.bodies("cancel")


@only("caipe-direct")
async def test_caipe_is_told_who_is_asking(chat, server):
    await chat.say("hello", caller=Caller(name="Ilka", email="ilka@alder.example"))
    assert server.users == [{"email": "ilka@alder.example", "name": "Ilka"}]


@only("caipe")
async def test_caipe_fields_become_a_checked_form(chat, server):
    await chat.say("form")
    (asked,) = await chat.asked()
    assert [field.kind for field in asked.question.fields] == ["text", "number", "choices"]
    with pytest.raises(InvalidAnswer, match="email address"):
        await chat.decide("answered", values={"email": "nope"})
    await chat.answer("answered", values={"email": "a@b.example", "zones": ["b"]})
    assert server.filled == [{"email": "a@b.example", "size": 2, "zones": ["b"]}]


@only("caipe")
async def test_caipe_sub_agents_and_failed_tools_are_marked(chat):
    events = await chat.say("delegate")
    assert events.text == "You said: delegate"
    assert events.of("TEXT_MESSAGE_CONTENT")[0].subagent_run_id
    assert [result.metadata for result in events.of("TOOL_CALL_RESULT")] == [{"failed": True}]
    assert len(events.of("TOOL_CALL_END")) == 1


@only("caipe")
async def test_a_stop_cancels_the_caipe_run(chat, server):
    stream = chat.stream("slow")
    while (await anext(stream)).type != "TEXT_MESSAGE_CONTENT":
        pass
    await stream.aclose()
    (cancel,) = server.bodies("cancel")
    assert cancel["conversation_id"] == server.bodies("start")[0]["conversation_id"]


@only("caipe")
async def test_a_caipe_tool_that_cannot_be_rejected_is_left_behind_with_a_recap(chat, server):
    await chat.say("surely delete")
    await chat.answer("denied")
    await chat.say("hello")
    first, second = server.bodies("start")
    assert first["conversation_id"] != second["conversation_id"]
    assert "user: surely delete" in second["message"]
    assert not server.bodies("resume")
