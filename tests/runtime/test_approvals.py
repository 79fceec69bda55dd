"""Pauses: stored, single use, expiring, and answered in the agent's own dialect."""

import asyncio
import json
import socket
import time
from datetime import UTC, datetime

import pytest

from runtime.errors import Failure, InvalidAnswer
from tests.support.agent import HANG_UP, approval, approval_interrupt, form, interrupts, tool
from tests.support.clock import leap

APPROVED = {"status": "resolved", "payload": {"approved": True}}
DENIED = {"status": "resolved", "payload": {"approved": False}}
TWO = interrupts(approval_interrupt("a"), approval_interrupt("b"))


@pytest.fixture(params=["sql", "memory"])
def chat(request, connect, agent):
    return connect(agent.url, sql=request.param == "sql")


def custom(value):
    event = {"type": "CUSTOM", "name": "on_interrupt", "value": json.dumps(value)}
    return event | {"rawEvent": {"id": "int-1"}}


async def pause(chat, agent, *steps):
    agent.will(*steps)
    await chat.say("go")
    return await chat.asked()


def left_behind(agent):
    first, last = agent.runs[0], agent.runs[-1]
    assert last["messages"][0] == first["messages"][0]
    return (
        last["threadId"] != first["threadId"]
        and "resume" not in last
        and "toolCalls" not in str(last)
    )


async def test_a_prompt_shows_the_call_without_its_secrets(chat, agent):
    agent.will(approval("deploy", {"host": "larch", "api_key": "k-123"}, "i" * 120))
    (interrupt,) = (await chat.say("go"))[-1].outcome.interrupts
    (asked,) = await chat.asked()
    assert (interrupt.id, interrupt.metadata) == ("i" * 120, {"askedId": asked.id})
    assert json.loads(asked.question.arguments) == {"host": "larch", "api_key": "••••"}
    assert (asked.requester, len(asked.id), asked.is_open) == ("u1", 16, True)


async def test_a_double_click_decides_once_and_resumes_once(chat, agent):
    (asked,) = await pause(chat, agent, approval(interrupt_id="int-7"))
    clicks = [chat.approvals.decide(asked.id, "approved", by="u1", key=key) for key in "ab"]
    first, second = await asyncio.gather(*clicks)
    assert (first.decided_by, second) == ("u1", None)
    assert await chat.approvals.decide(asked.id, "denied", by="u2", key="a") == first
    runs = await asyncio.gather(chat.say(resume=True), chat.say(resume=True))
    assert [run.failure for run in runs] == [None, Failure.FAILED]
    paused, resumed = agent.runs
    assert resumed["resume"] == [{"interruptId": "int-7", **APPROVED}]
    assert resumed["threadId"] == paused["threadId"]
    assert (await chat.approvals.get(asked.id)).status == "approved"


async def test_an_old_button_settles_nothing(chat, agent):
    (old,) = await pause(chat, agent, approval("archive"))
    await chat.approvals.shorten("s1", time.time() + 900)
    await leap(901)
    assert await chat.approvals.decide(old.id, "approved", by="u1") is None
    (new,) = await pause(chat, agent, approval("delete"))
    assert await chat.approvals.decide(old.id, "approved", by="u1") is None
    assert await chat.asked() == [new]
    assert (await chat.approvals.get(old.id)).status == "expired"


async def test_several_interrupts_resume_together(chat, agent):
    await pause(chat, agent, TWO)
    await chat.answer("approved", "denied")
    expected = [{"interruptId": "int-a", **APPROVED}, {"interruptId": "int-b", **DENIED}]
    assert agent.runs[1]["resume"] == expected


async def test_a_new_question_carries_the_decisions_and_cancels_the_rest(chat, agent):
    await pause(chat, agent, TWO)
    await chat.decide("approved")
    await chat.say("something else")
    cancelled = {"interruptId": "int-b", "status": "cancelled"}
    assert agent.runs[1]["resume"] == [{"interruptId": "int-a", **APPROVED}, cancelled]
    assert (agent.runs[1].text, await chat.asked()) == ("something else", [])


async def test_one_expiry_denies_the_whole_pause(chat, agent):
    _, second = await pause(chat, agent, TWO)
    await chat.decide("approved")
    assert [each.id for each in await chat.approvals.close("s1", "expired")] == [second.id]
    await chat.say(resume=True)
    assert [entry["status"] for entry in agent.runs[1]["resume"]] == ["cancelled"] * 2


async def test_an_agent_is_never_answered_after_its_own_deadline(chat, agent):
    deadline = datetime.fromtimestamp(time.time() + 60, UTC)
    interrupt = approval_interrupt("a") | {"expiresAt": deadline.isoformat()}
    (asked,) = await pause(chat, agent, interrupts(interrupt))
    assert asked.expires_at == deadline.timestamp()
    await chat.decide("approved")
    await leap(61)
    assert (await chat.say(resume=True)).failure == Failure.FAILED
    await chat.say("next")
    assert (len(agent.runs), left_behind(agent)) == (2, True)


async def test_a_pause_is_given_back_when_the_agent_cannot_be_reached(connect, agent):
    chat = connect(agent.url)
    await pause(chat, agent, TWO)
    await chat.decide("approved")
    before = await chat.asked()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down = connect(f"http://127.0.0.1:{deaf.getsockname()[1]}/")
        assert (await down.say("hello")).failure == Failure.UNREACHABLE
    assert await chat.asked() == before
    assert not (await chat.say(resume=True)).failure


@pytest.mark.parametrize("ending", [HANG_UP, {"type": "RUN_ERROR", "message": "no"}])
async def test_a_failed_resume_is_never_repeated(chat, agent, ending):
    await pause(chat, agent, approval())
    agent.will(ending)
    assert (await chat.answer("approved")).failure
    assert (await chat.say(resume=True)).failure
    await chat.say("next")
    assert (len(agent.runs), left_behind(agent)) == (3, True)


async def test_decisions_taken_by_a_run_that_died_are_not_used_again(chat, agent):
    await pause(chat, agent, approval())
    await chat.decide("approved")
    await chat.approvals.consume("s1", "u1")
    assert not (await chat.say("next")).failure
    assert left_behind(agent)


async def test_a_resumed_result_is_announced_and_follows_its_call(chat, agent):
    (asked,) = await pause(chat, agent, approval("delete"))
    call = {"toolCallId": asked.question.tool_call_id}
    agent.will({"type": "TOOL_CALL_RESULT", "messageId": "r", "content": "denied", **call})
    events = await chat.say("something else")
    assert events.types[1:-1] == ["TOOL_CALL_START", "TOOL_CALL_END", "TOOL_CALL_RESULT"]
    assert (events[1].tool_call_name, events[3].metadata) == ("delete", {"failed": True})
    await chat.say("next")
    roles = [message["role"] for message in agent.runs[2]["messages"]]
    assert roles == ["user", "assistant", "tool", "user", "user"]


@pytest.mark.parametrize("forms", ["outcome", "custom", "both"])
async def test_either_form_of_interrupt_is_one_prompt(chat, agent, forms):
    outcome = interrupts({"id": "int-1", "reason": "confirmation", "message": "Sure?"})
    steps = {"outcome": [outcome], "custom": [custom("Sure?")], "both": [custom("Sure?"), outcome]}
    (asked,) = await pause(chat, agent, *steps[forms])
    assert asked.question.message == "Sure?"
    await chat.answer("approved")
    if forms == "custom":
        assert agent.runs[1]["forwardedProps"]["command"] == {"resume": True}
    else:
        assert agent.runs[1]["resume"] == [{"interruptId": "int-1", **APPROVED}]


@pytest.mark.parametrize("asking", [custom("Sure?"), interrupts({"id": "i", "reason": "x:y"})])
async def test_a_denial_that_might_be_misread_is_never_sent(chat, agent, asking):
    await pause(chat, agent, tool("delete", result=None), asking)
    assert (await chat.answer("denied")).types == ["RUN_STARTED", "RUN_FINISHED"]
    await chat.say("next")
    assert (len(agent.runs), left_behind(agent)) == (2, True)


async def test_a_graph_gets_typed_digits_as_text(chat, agent):
    await pause(chat, agent, custom({"message": "Code?", "responseSchema": {"type": "string"}}))
    await chat.answer("answered", values={"value": "42"})
    assert agent.runs[1]["forwardedProps"]["command"] == {"resume": '"42"'}


async def test_a_schema_becomes_a_form_whose_answers_are_checked(chat, agent):
    properties = {
        "city": {"oneOf": [{"const": "msk", "title": "Москва"}, {"const": "spb"}]},
        "seats": {"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}], "default": 2},
        "extras": {"type": "array", "items": {"enum": ["meal", "bag"]}},
        "nested": {"type": "object"},
    }
    (asked,) = await pause(chat, agent, form(properties, ["city"]))
    assert [field.kind for field in asked.question.fields] == ["choice", "integer", "choices"]
    good = {"city": "msk"}
    for bad in ({}, {"city": "x"}, good | {"seats": 0}, good | {"seats": True}, good | {"x": 1}):
        with pytest.raises(InvalidAnswer):
            await chat.decide("answered", values=bad)
    with pytest.raises(InvalidAnswer):
        await chat.decide("approved", values=good)
    await chat.answer("answered", values=good)
    assert agent.runs[1]["resume"][0]["payload"] == {"city": "msk", "seats": 2}


@pytest.mark.parametrize(
    "asking",
    [*form({"tree": {"type": "object"}}, ["tree"]), interrupts({"reason": "x"})],
)
async def test_a_pause_that_cannot_be_asked_fails_and_the_conversation_goes_on(chat, agent, asking):
    agent.will(tool("delete", result=None), asking)
    assert (await chat.say("go")).failure == Failure.FAILED
    assert not (await chat.say("next")).failure
    assert agent.runs[1]["threadId"] != agent.runs[0]["threadId"]
