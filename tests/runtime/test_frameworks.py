"""The runtime against real agent servers."""

import pytest

from tests.support.frameworks import APPS

pytestmark = pytest.mark.realtime
every_framework = pytest.mark.parametrize("framework", APPS, indirect=True)


@every_framework
async def test_each_way_of_answering_leaves_the_conversation_working(connect, framework):
    chat = connect(framework.url)
    await chat.runner.check()
    assert not framework.seen

    await chat.say("delete")
    (asked,) = await chat.asked()
    assert asked.question.tool_name == "delete_files"
    assert "drafts" in asked.question.arguments
    denied = await chat.answer("denied")
    assert not denied.failure
    assert all(result.metadata == {"failed": True} for result in denied.of("TOOL_CALL_RESULT"))

    await chat.say("delete")
    assert (await chat.say("never mind")).text.endswith("Last: never mind")
    assert not await chat.asked()
    assert framework.deleted == []

    await chat.say("delete")
    approved = await connect(framework.url).answer("approved")
    assert approved.text == "The tool said: drafts deleted"
    assert [start.tool_call_name for start in approved.of("TOOL_CALL_START")] == ["delete_files"]
    assert (await chat.say(resume=True)).failure
    assert (await chat.say("thanks")).text == "Questions: 5. Images: 0. Last: thanks"
    assert framework.seen[-1].answers.count(approved.text) == 1
    assert framework.deleted == ["drafts"]


@every_framework
async def test_two_approvals_resume_together(connect, framework):
    chat = connect(framework.url)
    await chat.say("delete both")
    assert len(await chat.asked()) == 2
    assert not (await chat.answer("approved", "approved")).failure
    assert sorted(framework.deleted) == ["drafts", "notes"]
    assert (await chat.say("thanks")).text.endswith("thanks")


@pytest.mark.parametrize("framework", ["pydantic-ai", "langchain-middleware"], indirect=True)
@pytest.mark.parametrize("second", ["denied", "a new question"])
async def test_only_the_approved_one_of_two_calls_runs(connect, framework, second):
    chat = connect(framework.url)
    await chat.say("delete both")
    if second == "denied":
        assert not (await chat.answer("approved", "denied")).failure
    else:
        await chat.decide("approved")
        assert (await chat.say("stop there")).text.endswith("Last: stop there")
    assert (await chat.say("thanks")).text.endswith("thanks")
    assert framework.deleted == ["drafts"]


@pytest.mark.parametrize("framework", ["pydantic-ai", "langgraph"], indirect=True)
@pytest.mark.parametrize("moment", ["TOOL_CALL_START", "TOOL_CALL_END", "TEXT_MESSAGE_CONTENT"])
async def test_the_next_message_works_after_a_stop(connect, framework, moment):
    chat = connect(framework.url)
    stream = chat.stream("weather")
    while (await anext(stream)).type != moment:
        pass
    await stream.aclose()
    assert (await chat.say("hello")).text == "Questions: 2. Images: 0. Last: hello"


@pytest.mark.parametrize("framework", ["langchain-middleware"], indirect=True)
async def test_a_checkpointing_agent_remembers_when_sent_only_what_is_new(connect, framework):
    chat = connect(framework.url, history="new")
    await chat.say("delete")
    assert (await chat.answer("approved")).text == "The tool said: drafts deleted"
    assert (await chat.say("thanks")).text == "Questions: 2. Images: 0. Last: thanks"
