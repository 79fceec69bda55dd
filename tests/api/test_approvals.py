import asyncio
import json

import pytest

from tests.support.agent import approval, approval_interrupt, form, interrupts, text, tool
from tests.support.api import LATER, STREAM, frames, valid_events, words
from tests.support.clock import leap
from tests.support.prompts import approved, decisions

FIELDS = {"size": {"type": "integer", "enum": [10, 20]}, "note": {"type": "string"}}


async def pause(api, *steps, **fields):
    """The id of the first interruption."""
    api.agent.will(*steps or [approval(arguments={"path": "/tmp"}, interrupt_id="same")])
    response = await api.chat(**fields)
    assert (response.status_code, response.json()["status"]) == (202, "PAUSED")
    return response.json()["interruptions"][0]["id"]


def kernel(api, asked, answer, **fields):
    return api.chat("resume", resume={"decisions": [{"id": asked, **answer}]}, **fields)


def agui(api, asked, payload):
    entry = {"interruptId": asked, "status": "resolved", "payload": payload}
    return api.agui(run=f"run{len(api.agent.runs)}", resume=[entry])


def caipe(api, asked, data):
    return api.caipe("resume", resume_data=json.dumps(data), interrupt_id=asked)


TOOL = {"type": "tool_approval"}
YES = {
    kernel: {"status": "approved"},
    agui: {"approved": True},
    caipe: TOOL | {"decision": "approve"},
}
NO = {kernel: {"status": "denied"}, agui: False, caipe: TOOL | {"decision": "reject"}}
UNCLEAR = {
    kernel: [{}, {"status": "ok"}, {"payload": "yes"}, YES[kernel] | {"payload": False}],
    agui: [None, "true", 1, {}, {"approved": 1}, {"approved": True, "editedArgs": {}}],
    caipe: [
        *("approve", {}, TOOL, {"decision": "approve"}, TOOL | {"decisions": []}),
        TOOL | {"decision": "edit", "edited_args": {}},
        TOOL | {"decisions": [{"decision": "approve", "tool_name": "other"}]},
        {"type": "form_input", "values": {}},
    ],
}


@pytest.mark.parametrize("resume", YES)
async def test_only_a_clear_answer_counts_and_only_once(api, resume):
    asked = await pause(api)
    for answer in UNCLEAR[resume]:
        assert (await resume(api, asked, answer)).status_code in (400, 422), answer
    assert len(api.agent.runs) == 1
    api.agent.will(approval(interrupt_id="same"))
    assert (await resume(api, asked, YES[resume])).is_success
    assert (await resume(api, asked, YES[resume])).status_code == 409
    state = (await api.get("/api/v1/conversations/s/interrupt-state")).json()
    await resume(api, state["interrupt_data"]["interrupt_id"], NO[resume])
    assert [approved(run) for run in api.agent.runs] == [[], [True], [False]]


async def test_of_two_resumes_that_race_one_runs(api):
    asked = await pause(api)
    api.agent.will(5, approval(interrupt_id="same"))
    both = await asyncio.gather(*(kernel(api, asked, YES[kernel]) for _ in "12"))
    assert sorted(each.status_code for each in both) == [202, 409]
    assert len(api.agent.runs) == 2


async def test_a_resume_that_is_sent_again_gets_its_first_reply(api):
    asked = await pause(api)
    replies = [(await kernel(api, asked, YES[kernel], request_id="r")).json() for _ in "12"]
    assert replies[0] == replies[1] and len(api.agent.runs) == 2


async def test_another_user_another_session_and_a_late_answer_approve_nothing(api):
    asked = await pause(api, user_id="ann")
    assert (await kernel(api, asked, YES[kernel], user_id="bob")).status_code == 403
    assert (await kernel(api, asked, YES[kernel], session_id="other")).status_code == 409
    await leap(86_401)
    assert (await kernel(api, asked, YES[kernel], user_id="ann")).status_code == 409
    assert len(api.agent.runs) == 1


async def test_a_new_message_or_a_cancel_withdraws_the_question(api):
    asked = await pause(api)
    await api.chat("never mind")
    assert decisions(api.agent.runs[1]) == [("cancelled", None)]
    assert (await kernel(api, asked, YES[kernel])).status_code == 409
    asked = await pause(api)
    assert (await api.caipe("cancel")).json()["cancelled"]
    assert (await kernel(api, asked, YES[kernel])).status_code == 409


async def test_every_question_of_a_pause_is_answered_at_once(api):
    first, second = list(tool("a", result=None)), list(tool("b", result=None))
    both = interrupts(*(approval_interrupt(each[0]["toolCallId"]) for each in (first, second)))
    asked = await pause(api, first, second, both)
    assert (await kernel(api, asked, YES[kernel])).status_code == 400
    answers = [{"decision": "reject"}, {"decision": "approve", "tool_name": "b"}]
    valid_events(await caipe(api, asked, TOOL | {"decisions": answers}))
    assert approved(api.agent.runs[1]) == [False, True]


async def test_a_form_is_checked_in_every_shape(api):
    for resume, answer in (
        (kernel, lambda size: {"payload": {"size": size}}),
        (agui, lambda size: {"size": size}),
        (caipe, lambda size: {"type": "form_input", "values": {"size": str(size)}}),
    ):
        asked = await pause(api, form(FIELDS, ["size"]))
        assert "Size" in (await resume(api, asked, answer(15))).json()["detail"]["error"]
        await resume(api, asked, answer(20))
        assert decisions(api.agent.runs[-1]) == [("resolved", {"size": 20})]


async def test_a_form_beside_an_approval_is_one_form_for_caipe(api):
    call, (asking,) = list(tool("pay", result=None)), form(FIELDS, ["size"])
    both = [approval_interrupt(call[0]["toolCallId"]), *asking["outcome"]["interrupts"]]
    api.agent.will(call, interrupts(*both))
    last = frames(await api.caipe("start", message="hi", protocol="agui"))[-1]
    names = [each["field_name"] for each in last["interrupt"]["payload"]["fields"]]
    assert (last["outcome"], names) == ("interrupt", ["q1_approved", "q2_size", "q2_note"])
    for values, status in (({"q2_size": 10}, 400), ({"q1_approved": False, "q2_size": 10}, 200)):
        data = {"type": "form_input", "values": values}
        assert (await api.caipe("resume", resume_data=data)).status_code == status
    assert [payload for _, payload in decisions(api.agent.runs[1])] == [
        {"approved": False},
        {"size": 10},
    ]


async def test_a_stream_says_what_it_paused_for(api):
    api.agent.will(text("First:"), approval("pay", {"sum": 5, "password": "hunter2"}))
    *_, paused, done = stream = frames(await api.chat(headers=STREAM))
    (asked,) = paused["event"]["interruptions"]
    assert (words(stream), done) == ("First:", {"done": True, "session_id": "s"})
    assert asked["tool_name"] == "pay" and "hunter2" not in asked["arguments"]


async def test_a_pause_outlasts_a_restart_and_its_resume_is_never_repeated(open_api):
    api = await open_api(THREADLINE_GRACE_SECONDS="0", THREADLINE_RERUN="always")
    asked = await pause(api)
    await api.world.restart()
    api.agent.will(100)
    await kernel(api, asked, YES[kernel], request_id="r", headers=LATER)
    await asyncio.sleep(1)
    await api.world.restart()
    assert "may already have acted" in (await api.poll("r")).json()["detail"]["error"]
    assert len(api.agent.runs) == 2
